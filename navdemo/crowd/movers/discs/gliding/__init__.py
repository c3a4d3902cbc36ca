"""Eight agents at a time, in every step: from the way that each prefers to the step that it takes."""
