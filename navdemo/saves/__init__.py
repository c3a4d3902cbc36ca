"""The save format, which `docs/saves.md` describes. `ecs/saving/` puts it to use."""
