def write(agent, fields):
    """Set fields named like "move.routed"."""
    for name, value in fields.items():
        array, field = name.split(".")
        getattr(agent, array)[field] = value
