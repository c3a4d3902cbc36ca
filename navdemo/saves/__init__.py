"""The save format, which `docs/saves.md` describes. `ecs/saving.py` and `ecs/restoring.py` put it to use."""
