"""All that knows what a wall is: sweeping a disc, the nearest wall, sliding, sight and room."""
