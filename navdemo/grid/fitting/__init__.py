"""Routes for one body among true walls: where it stands in each tile, which steps it can take, and how."""
