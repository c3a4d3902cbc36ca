"""Finding routes: the fast kernels, and the tables that they read."""
