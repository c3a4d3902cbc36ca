"""A number of each agent's own, so that a crowd does not decide all at once or all alike."""

from navdemo._kernel import subkernel
from navdemo.crowd.arrays import Agent


@subkernel
def jitter_of(agent: Agent) -> float:
    """From 0 up to 1. The golden ratio puts those who joined together far apart."""
    return float(agent.given.number * 633 % 1024 / 1024)
