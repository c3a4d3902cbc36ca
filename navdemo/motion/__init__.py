"""Agents as arrays: following routes, avoiding each other, staying out of walls. It knows no ECS."""
