"""The lower bound on a Lipschitz constant, its test, and their solvers."""
