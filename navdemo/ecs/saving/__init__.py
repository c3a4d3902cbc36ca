"""A crowd in an esper world, to and from a save."""
