"""The split bound: some replications choose a slope, and the rest test it."""
