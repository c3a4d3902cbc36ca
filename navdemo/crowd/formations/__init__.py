"""Groups: their shapes, their places at the end, their one route, and each member's station on it."""
