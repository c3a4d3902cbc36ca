"""A map seen from the side, as a body with gravity finds it: where it stands, walks, climbs and leaps."""
