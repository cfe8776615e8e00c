"""The entries of the map and their ids. `following` and `keyframes` decide what changes."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from vil3drel.core import limits
from vil3drel.core.geometry import Array
from vil3drel.core.scene import SceneObject
from vil3drel.perception.mapping.coverage import Coverage
from vil3drel.perception.mapping.entry import Entry
from vil3drel.perception.mapping.sameness import alike, resemblance
from vil3drel.perception.mapping.view import View
from vil3drel.perception.surfaces import FLOOR

# This many objects that have gone are remembered, in case they turn up elsewhere.
MAX_DEPARTED = 100
MAX_CLUTTER = 2_000
MAX_ALIASES = 10_000
# An entry is compared with a view that comes within this of it, which allows for the error of the pose.
VIEW_MARGIN_M = 0.1


class ObjectMap:
    """In a z-up frame. No id is ever given to a second object."""

    def __init__(self, next_id: int = 1) -> None:
        self.entries: list[Entry] = []
        self.next_id = next_id
        self.in_view: list[Entry] = []  # of the last frame
        self.travelled = False  # whether the camera has left the place from which it saw anything
        self.coverage = Coverage()
        self._departed: deque[Entry] = deque(maxlen=MAX_DEPARTED)
        self._aliases: dict[int, int] = {}

    def objects(self) -> tuple[SceneObject, ...]:
        return tuple(entry.published() for entry in self.believed())

    def believed(self) -> list[Entry]:
        return [entry for entry in self.entries if not (entry.clutter or entry.withheld)]

    def find(self, id_: int) -> Entry | None:
        """An id still finds its object after two entries have turned out to be one."""
        while id_ in self._aliases:
            id_ = self._aliases[id_]
        return next((entry for entry in self.entries if entry.id == id_ and not entry.clutter), None)

    def floor(self) -> Entry | None:
        return next((entry for entry in self.entries if entry.surface == FLOOR), None)

    def near(self, view: View) -> list[Entry]:
        centres, radii = _spheres(self.entries)
        return [self.entries[index] for index in np.flatnonzero(view.may_see(centres, radii + VIEW_MARGIN_M))]

    def around(self, entries: list[Entry], gap_m: float) -> list[list[Entry]]:
        """For each, the other objects whose bounding spheres come this close to its own."""
        centres, radii = _spheres(self.entries if entries else [])
        found = []
        for entry, centre, radius in zip(entries, *_spheres(entries), strict=True):
            close = np.flatnonzero(np.linalg.norm(centres - centre, axis=1) < radii + radius + gap_m)
            found.append(
                [other for index in close if (other := self.entries[index]) is not entry and not other.clutter]
            )
        return found

    def add(self, piece: Entry, first: bool = False) -> None:
        """It takes the id of an object like it that has gone. The `first` objects keep the ids that they come with."""
        if gone := _most_like(piece, self._departed):
            self._departed.remove(gone)
            piece.id, piece.votes = gone.id, gone.votes.joined(piece.votes)
        elif not first:
            piece.id = self.next_id
        self.next_id = max(self.next_id, piece.id + 1)
        self.entries.append(piece)
        self._forget_oldest(False, int(limits.OBJECTS.most))

    def add_clutter(self, piece: Entry) -> None:
        piece.id, piece.clutter = 0, True
        self.entries.append(piece)
        self._forget_oldest(True, MAX_CLUTTER)

    def demote(self, entry: Entry) -> None:
        """It stays known as clutter, so that the same glimpse does not call for another keyframe."""
        self.drop(entry)
        self.add_clutter(entry)

    def drop(self, entry: Entry) -> None:
        self.entries.remove(entry)

    def depart(self, entry: Entry) -> None:
        """Its place is empty. If an object like it has turned up since it was last seen, that is where it went."""
        self.drop(entry)
        if entry.clutter:
            return
        newcomers = (other for other in self.entries if not other.clutter and other.first_seen > entry.last_seen)
        if moved := _most_like(entry, newcomers):
            self._alias(moved.id, entry.id)
            moved.id, moved.first_seen, moved.votes = entry.id, entry.first_seen, entry.votes.joined(moved.votes)
        else:
            self._departed.append(entry)

    def merge(self, a: Entry, b: Entry, by_size: bool = True) -> Entry:
        """Two of one name go on under the older id. Otherwise the smaller, or else `b`, was a part of the other."""
        kept, other = sorted((a, b), key=lambda entry: -by_size * float(np.linalg.norm(entry.box.size)))
        if alike(kept, other):
            kept.votes, (kept.id, other.id) = kept.votes.joined(other.votes), sorted((a.id, b.id))
        else:
            other.colours = ()
        kept.grow(other)
        kept.hits, kept.doubts, kept.solid = max(a.hits, b.hits), 0, a.solid or b.solid
        kept.first_seen, kept.last_seen = min(a.first_seen, b.first_seen), max(a.last_seen, b.last_seen)
        self.drop(other)
        self._alias(other.id, kept.id)
        return kept

    def move(self, matrix: Array, entries: Iterable[Entry] | None = None) -> None:
        for entry in self.entries if entries is None else entries:
            entry.move(matrix)

    def _alias(self, old: int, new: int) -> None:
        self._aliases[old] = new
        for entry in self.entries:
            if entry.support == old and entry.id not in (old, new):
                entry.support = new
        if len(self._aliases) > MAX_ALIASES:
            del self._aliases[next(iter(self._aliases))]

    def _forget_oldest(self, clutter: bool, most: int) -> None:
        if len(self.entries) > most:
            same = [entry for entry in self.entries if entry.clutter == clutter]
            if len(same) > most:
                self.drop(min(same, key=lambda entry: entry.last_seen))


def _spheres(entries: list[Entry]) -> tuple[Array, Array]:
    boxes = np.array([entry.box.center + entry.box.size for entry in entries]).reshape(-1, 6)
    return boxes[:, :3], np.linalg.norm(boxes[:, 3:], axis=1) / 2


def _most_like(entry: Entry, others: Iterable[Entry]) -> Entry | None:
    score, best = max(((resemblance(entry, other), other) for other in others), key=lambda x: x[0], default=(0, None))
    return best if score > 0 else None
