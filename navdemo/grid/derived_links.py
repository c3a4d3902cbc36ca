"""Move tables that find links of their own, such as lanes and leaps, beside those of the map."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from navdemo._kernel import Ints, Record, Table, kernel, subkernel
from navdemo.grid.geometry import Geometry
from navdemo.grid.journal import Draft, note_link
from navdemo.grid.links import ANY_NUMBER, DERIVED, LinkSteps, LinkTraits
from navdemo.grid.move_table import MoveTable
from navdemo.grid.moves import Moves

_AT_FIRST = 1024


class DerivedLink(Record):
    source: Annotated[int, "i4"]
    target: Annotated[int, "i4"]
    cost: float


_BLOCK = np.dtype((np.void, DerivedLink.dtype.itemsize))  # numpy copies records field by field.


class DerivedLinks(MoveTable):
    def __init__(
        self, geometry: Geometry, rule: int, links: LinkSteps, size: int, narrow: MoveTable | None
    ) -> None:
        super().__init__(geometry, rule, links, size, narrow)
        self._own_links = links
        self._derived = DerivedLink.zeros(0)

    def switch_link(self, links: LinkSteps, switched: LinkSteps, is_on: bool) -> None:
        self._own_links = links
        self._share_links()

    def _own_steps(self) -> LinkSteps:
        return self._own_links

    def _replace_links(self, sources: Ints, new: Table[DerivedLink]) -> None:
        """All that lead from some nodes."""
        is_old = np.isin(self._derived["source"], sources)
        if len(new) or is_old.any():
            blocks = (each.view(_BLOCK) for each in (self._derived, new))
            self._derived = DerivedLink.table(np.append(next(blocks)[~is_old], next(blocks)))
        self._share_links()

    def _finish_building(self) -> None:
        super()._finish_building()
        self._take_links(self._all_links())

    def _all_links(self) -> LinkSteps:
        derived = self._derived
        traits = LinkTraits.zeros(len(derived))
        traits["id"], traits["capacity"] = DERIVED, ANY_NUMBER
        return self._own_steps().joined(
            LinkSteps(derived["source"], derived["target"], derived["cost"], traits)
        )

    def _share_links(self) -> None:
        if not self.is_built:
            return
        old, version = self.moves, self.version
        self._take_links(self._all_links())
        for one, other, is_on in (old, self.moves, False), (self.moves, old, True):
            draft = self.journal.draft(2 * len(one.link_source), self.version + 1)
            _note_missing(draft, one, other, is_on)
            self._commit(draft)
        if self.version == version:
            self.moves = old


def list_all(dtype: Any, lister: Callable[..., int], *arguments: Any) -> Any:
    """`lister` returns how many there are, and writes as many as it has room for."""
    found = np.empty(_AT_FIRST, dtype)
    if (count := lister(*arguments, found)) > len(found):
        lister(*arguments, found := np.empty(count, dtype))
    return found[:count]


@subkernel
def _key_of(moves: Moves, index: int) -> tuple[int, int, float, int]:
    return (
        moves.link_source[index],
        moves.link_target[index],
        moves.link_cost[index],
        moves.link_traits[index].id,
    )


@kernel
def _note_missing(draft: Draft, moves: Moves, other: Moves, is_on: bool) -> None:
    """The links of one table that another lacks."""
    place = 0
    for index in range(len(moves.link_source)):
        while place < len(other.link_source) and _key_of(other, place) < _key_of(moves, index):
            place += 1
        if place == len(other.link_source) or _key_of(other, place) != _key_of(moves, index):
            note_link(draft, moves.link_source[index], moves.link_target[index], is_on)
