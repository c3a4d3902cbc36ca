"""Turns a path into an intent for the mover, and decides from its motion when the agent has arrived."""
