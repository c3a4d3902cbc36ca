"""Shapes as drawn: their convex fragments in each cell, and the whole cells that stand for them."""
