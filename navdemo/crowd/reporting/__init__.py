"""What the game reads of an agent. Nothing here sways the simulation."""
