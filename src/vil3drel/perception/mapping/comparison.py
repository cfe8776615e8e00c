"""What one view says about the mapped objects that it could see."""

from dataclasses import dataclass

import numpy as np

from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array
from vil3drel.perception.mapping.alignment import Reference, correction
from vil3drel.perception.mapping.entry import COLUMNS, RGB, XYZ, Entry
from vil3drel.perception.mapping.sameness import near
from vil3drel.perception.mapping.view import EMPTY, PRESENT, View
from vil3drel.perception.surfels import median, thinned

# How far a sample may be off to the side, in a view that was laid onto the map and in one that could not be.
ALIGNED_SLACK_M = 0.015
UNALIGNED_SLACK_M = 0.05
# Fewer samples than this are no evidence.
MIN_SAMPLES = 8
# A change of colour, as a log ratio beyond the whole view's, that neither shading nor exposure explains.
COLOUR_CHANGE = 0.45
DARK_LEVEL = 25
NOVELTY_SAMPLES = 48


@dataclass(frozen=True, eq=False)
class Evidence:
    """`states` and `colours` are for each sample. `shown` counts the present ones by the id of the piece they lie in.

    `bare` counts those that lie in a floor, wall or table which the object is not, and `empty` those seen through.
    """

    states: Array
    colours: Array
    shown: dict[int, int]
    present: int
    bare: int
    empty: int
    recoloured: bool

    def share_in(self, piece: Entry) -> float:
        count = self.shown.get(piece.id, 0)
        return count / self.present if count >= MIN_SAMPLES else 0.0


class Comparison:
    """It moves `view` by `correction`."""

    def __init__(self, view: View, entries: list[Entry]):
        self.view = view
        counts = [len(entry.samples) for entry in entries]
        samples = np.concatenate([np.empty((0, COLUMNS)), *(entry.samples for entry in entries)])
        spacings_m = np.repeat([entry.spacing_m for entry in entries], counts)
        self.reference = Reference(samples, spacings_m, view.position)
        self.correction = correction(view, self.reference) if isinstance(view.reading, Frame) else None
        if self.correction is not None and not np.array_equal(self.correction, np.eye(4)):
            view.move(self.correction)
        slack_m = UNALIGNED_SLACK_M if self.correction is None else ALIGNED_SLACK_M
        self.evidence = _evidence(view, entries, samples, np.array(counts, int), slack_m)

    def unknown_shares(self) -> dict[Entry, float]:
        """For each piece, the share of its surface that the map does not have."""
        if not self.view.pieces:
            return {}
        chosen = [thinned(piece.samples, NOVELTY_SAMPLES) for piece in self.view.pieces]
        known = np.split(self.reference.explained(np.concatenate(chosen)), np.cumsum([len(own) for own in chosen])[:-1])
        return {piece: 1 - float(own.mean()) for piece, own in zip(self.view.pieces, known, strict=True)}

    def covered_by(self, piece: Entry) -> list[Entry]:
        """The objects that, so far as they show, lie mostly in this piece. The one that shows most is first."""
        found = [entry for entry, seen in self.evidence.items() if not entry.clutter and seen.share_in(piece) >= 0.5]
        found = [entry for entry in found if near(entry, piece)]  # a mask also holds what shows through its gaps
        return sorted(found, key=lambda entry: -self.evidence[entry].shown[piece.id] * entry.spacing_m**2)


def _evidence(view: View, entries: list[Entry], samples: Array, counts: Array, slack_m: float) -> dict[Entry, Evidence]:
    if not entries:
        return {}
    states, ids, colours = view.probe(samples[:, XYZ], slack_m)
    owners, present = np.repeat(np.arange(len(entries)), counts), states == PRESENT
    width = int(ids.max(initial=0)) + 1
    shown = np.bincount(owners[present] * width + ids[present], minlength=len(entries) * width).reshape(-1, width)
    empty = np.bincount(owners[states == EMPTY], minlength=len(entries))
    bare = shown[:, [id_ for id_ in view.observation.surfaces if id_ < width]].sum(axis=1)
    coloured = present & np.isfinite(colours[:, 0] + samples[:, RGB.start])
    recoloured = _recoloured(samples[coloured, RGB], colours[coloured], owners[coloured], len(entries))
    evidence, ends = {}, np.cumsum(counts).tolist()
    for index, (entry, row, end) in enumerate(zip(entries, shown.tolist(), ends, strict=True)):
        own, pieces = slice(end - len(entry.samples), end), {id_: count for id_, count in enumerate(row) if count}
        on_surface = 0 if entry.surface else int(bare[index])
        changed = bool(recoloured[index]) and not entry.surface
        evidence[entry] = Evidence(states[own], colours[own], pieces, sum(row), on_surface, int(empty[index]), changed)
    return evidence


def _recoloured(before: Array, now: Array, owners: Array, count: int) -> Array:
    sizes = np.bincount(owners, minlength=count)
    judged = sizes >= 3 * MIN_SAMPLES
    if not judged.any():
        return judged
    means = [
        np.stack([np.bincount(owners, channel, count) for channel in rgb.T], axis=1) / sizes.clip(1)[:, None]
        for rgb in (before, now)
    ]
    change = np.log((means[1] + DARK_LEVEL) / (means[0] + DARK_LEVEL))
    # The smallest change is the exposure's where few objects show, and the median where many do.
    usual = median(change[judged]) if judged.sum() > 2 else change[judged][abs(change[judged]).sum(1).argmin()]
    return judged & (abs(change - usual).max(axis=1) > COLOUR_CHANGE)
