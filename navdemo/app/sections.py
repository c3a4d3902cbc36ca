"""The layout of the reports that `navdemo inspect` prints."""

_ROWS_LISTED = 40  # The JSON has them all.


def section(title: str, rows: list[str], most: int = _ROWS_LISTED) -> list[str]:
    rest = [f"  and {len(rows) - most:,} more; --json lists them"] if len(rows) > most else []
    return ["", title, *rows[:most], *rest] if rows else []
