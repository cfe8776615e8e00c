"""Ordinals, by arithmetic. The network says which objects are in the row, and is poor at counting along it."""

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.core.layout import Layout, Viewpoint
from vil3drel.grounding.fusion import Words
from vil3drel.language.claims import MIDDLE, Count
from vil3drel.language.relations import Relations

MOST_COUNTED = 40  # nobody counts further by eye
MIN_MEMBER = 0.02
# A difference of this much is seen the right way round about three times in four.
NOTICEABLE = {"rightward": 0.008, "range": 0.012, "level": 0.005, "volume": 0.06, "height": 0.03}
SEEN_FROM_SOMEWHERE = ("rightward", "range")


def counted(group: Words, count: Count, layout: Layout, viewpoint: Viewpoint | None) -> Words:
    """`group` is the reading of `count.among`. An object that is doubtfully in the row makes its count doubtful."""
    members = np.flatnonzero(group.meant > MIN_MEMBER * group.meant.max())
    members = members[np.argsort(-group.meant[members], kind="stable")[:MOST_COUNTED]]
    belongs = group.meant[members] / group.meant.max()
    belongs = np.interp(belongs, (0.1, 0.6), (0, 1))
    values = _values(layout[members], viewpoint, count.quantity) / NOTICEABLE[count.quantity]
    meant = np.zeros_like(group.meant)
    meant[members] = np.mean([_chances(sign * values, belongs, count.nth) for sign in count.signs], axis=0)
    meant *= (1 - group.nothing) / max(meant.sum(), 1)
    return Words(meant, max(0.0, 1 - float(meant.sum())), np.minimum(2 * meant, 1), group.named)


def _values(layout: Layout, viewpoint: Viewpoint | None, quantity: str) -> Array:
    if quantity in SEEN_FROM_SOMEWHERE:
        relations = Relations(layout, viewpoint)
        return relations.range if quantity == "range" else relations.rightward(np.arange(len(layout)))[0]
    sizes = np.log(layout.sizes + 0.01)
    return {"level": layout.centers[:, 2], "volume": sizes.sum(axis=1), "height": sizes[:, 2]}[quantity]


def _chances(values: Array, belongs: Array, nth: int) -> Array:
    """For each object: that it belongs, and has n - 1 before it, or for `MIDDLE` as many after it as before."""
    before = (1 + np.tanh((values[:, None] - values) / 2)) / 2
    others = belongs * (1 - np.eye(len(values)))
    # The columns count those before it, less (for the middle) those after. Negative counts wrap round.
    counts = np.zeros((len(values), 2 * MOST_COUNTED))
    counts[:, 0] = 1
    for up, down in zip((others * before).T, (others * (1 - before) * (nth == MIDDLE)).T, strict=True):
        up, down = up[:, None], down[:, None]
        counts = counts * (1 - up - down) + np.roll(counts, 1, 1) * up + np.roll(counts, -1, 1) * down
    return belongs * counts[:, max(0, min(nth - 1, MOST_COUNTED))]
