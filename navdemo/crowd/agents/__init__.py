"""Agents as arrays by slot: what the game writes and reads, their bodies, and the map as they feel it."""
