"""Screens, p-values, intervals and break-even constants for points never run."""
