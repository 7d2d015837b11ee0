"""The additive fit, from which one design's covariance is estimated."""
