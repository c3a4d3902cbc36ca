"""Which profiles are worth their tables. Only calls decide it, never a clock or the garbage collector."""

from collections import Counter, OrderedDict, deque

from navdemo._archive import Archive, below
from navdemo.grid import Profile
from navdemo.grid.profile import checksum_of

# Profiles that nobody holds, and whose tables are kept in case they are wanted again. Each edit of the map
# takes time for every one, so there are few, unless they have shown that they will be.
MOST_CASUALS = 4
MOST_REGULARS = 64


class ProfileUse:
    """A profile is in use while it is held. Of the others, those that were asked for last are kept.

    A regular is one that was prepared, or that came back soon after it was dropped. So a game that goes round
    more profiles than `MOST_CASUALS` builds their tables twice, and then no more.
    """

    def __init__(self) -> None:
        self.dormant: set[Profile] = set()  # Let go, and not asked for since. They get no work.
        self._holds = Counter[Profile]()
        self._unheld = OrderedDict[Profile, None]()  # The one that was asked for last is last.
        self._regulars: set[Profile] = set()
        self._dropped = deque[int](maxlen=MOST_REGULARS)  # Checksums, so that no save need list them.

    def add(self, profile: Profile) -> None:
        self._unheld[profile] = None
        if self._dropped and checksum_of(profile) in self._dropped:
            self.make_regular(profile)

    def make_regular(self, profile: Profile) -> None:
        self._regulars.add(profile)

    def note_asked(self, profile: Profile) -> None:
        if profile in self._unheld:
            self._unheld.move_to_end(profile)
            self.dormant.discard(profile)

    def hold(self, profile: Profile) -> None:
        self._holds[profile] += 1
        self._unheld.pop(profile, None)
        self.dormant.discard(profile)

    def let_go(self, profile: Profile) -> None:
        self._holds[profile] -= 1
        if not self._holds[profile]:
            del self._holds[profile]
            self._unheld[profile] = None
            self.dormant.add(profile)

    def surplus(self) -> list[Profile]:
        """Those that are not worth keeping, the longest unused first."""
        if len(self._unheld) <= MOST_CASUALS:
            return []
        casuals = [profile for profile in self._unheld if profile not in self._regulars]
        regulars = [profile for profile in self._unheld if profile in self._regulars]
        return casuals[:-MOST_CASUALS] + regulars[:-MOST_REGULARS]

    def drop(self, profile: Profile) -> None:
        del self._unheld[profile]
        self.dormant.discard(profile)
        self._regulars.discard(profile)
        self._dropped.append(checksum_of(profile))

    def serialize(self, archive: Archive, profiles: list[Profile]) -> None:
        """All but the holds, which their holders take again."""
        for profile in profiles:
            if archive.flag(profile in self._regulars):
                self.make_regular(profile)
        for each in archive.each(self._unheld):
            profile = archive.choice(each, profiles)
            archive.require(profile in self._unheld, "a profile both in use and not")
            self._unheld.move_to_end(profile)
            if archive.flag(profile in self.dormant):
                self.dormant.add(profile)
        dropped = [
            archive.integer(each, below(2**32)) for each in archive.each(self._dropped, 0, MOST_REGULARS)
        ]
        self._dropped = deque(dropped, MOST_REGULARS)
