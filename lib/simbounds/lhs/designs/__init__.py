"""Latin hypercubes: drawing, checking and saving them."""
