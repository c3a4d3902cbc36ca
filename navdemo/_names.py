"""Names as people type them: the spellings that look alike mean the same."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeVar

T = TypeVar("T")

# A soft hyphen, spaces of no width and marks of direction. The joiners stay, since they change a word.
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")


@functools.lru_cache(1024, typed=True)
def normalized(name: str, form: Literal["NFKC", "NFC"] = "NFKC") -> str:
    """A name without stray spaces, in one Unicode form. "NFC" keeps its look, for a name that is shown.

    >>> normalized(" cafe\\u0301\\u00a0 key") == "caf\\u00e9 key"
    True
    """
    if not name.isascii():
        name = unicodedata.normalize(form, _INVISIBLE.sub("", name))
    return " ".join(name.split())


class ByName(dict[str, T]):
    """A dictionary in which any spelling of a name finds its entry."""

    def __init__(self, entries: Mapping[str, T] | Iterable[tuple[str, T]] = ()) -> None:
        pairs = dict(entries).items()
        super().__init__((_key(name), value) for name, value in pairs)

    def __getitem__(self, name: str) -> T:
        return super().__getitem__(_key(name))

    def __setitem__(self, name: str, value: T) -> None:
        super().__setitem__(_key(name), value)

    def __delitem__(self, name: str) -> None:
        super().__delitem__(_key(name))

    def __contains__(self, name: object) -> bool:
        return super().__contains__(_key(name))

    def get(self, name: str, default: Any = None) -> Any:
        return super().get(_key(name), default)

    def pop(self, name: str, *default: Any) -> Any:
        return super().pop(_key(name), *default)


def _key(name: Any) -> Any:
    return normalized(name) if isinstance(name, str) else name
