"""What the benchmarks share: maps, scenes, other packages and the clock."""
