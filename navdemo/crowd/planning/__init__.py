"""Keeps each agent's path true to its target and to the map, within the budget."""
