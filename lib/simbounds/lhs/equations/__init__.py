"""The built-in estimating equations, each with its own quick solution."""
