"""Which of the proposed masks are objects. They are laid down largest first, and depth settles part against whole."""

from collections.abc import Collection
from dataclasses import dataclass

import cv2
import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.perception.colours import LAB_WEIGHTS
from vil3drel.perception.instances import FURNITURE_M
from vil3drel.perception.masks import MASK_SHAPE
from vil3drel.perception.proposals import Proposal, proposal_of
from vil3drel.perception.sketch import Sketch
from vil3drel.perception.surfaces import TABLE
from vil3drel.perception.things import holds_up, lies_in

# A mask's score is its quality, plus this much for matching a thing that depth found, or for being detected.
DEPTH_BONUS = 0.25
DETECTION_BONUS = 0.15
# Of masks that overlap more than this, only the best is considered.
RIVAL_IOU = 0.55
# The least score of an object that stands alone, and the least quality of one that only the image shows.
MIN_SCORE = 0.78
MIN_FLAT_QUALITY = 0.8
MIN_STACKED_QUALITY = 0.85
# A flat thing differs from its surroundings by this much in Lab.
MIN_CONTRAST = 12.0
# A mask on a surface differs from that by this much on average, and covers less than this share of it.
MIN_ODDNESS = 7.0
SURFACE_SHARE = 0.5
MIN_ROUGH_PX = 80
MIN_EDGE = 9.0
MIN_SOLIDITY = 0.75
CERTAIN_QUALITY = 0.9
CERTAIN_MATCH = 0.8
# The last words of the detector's classes that SAM, prompted with a point, would cut into parts.
FURNITURE = frozenset(("bed", "couch", "sofa", "chair", "bench", "table", "desk", "person", "toilet", "refrigerator"))
# Each of two stacked things is at least this tall.
MIN_STACKED_HEIGHT_M = 0.03
HINGED = ("laptop",)
# What depth found and no mask covers is kept from this size, in pixels of a mask.
MIN_LEFTOVER_PX = 40
_RING = np.ones((5, 5), np.uint8)


@dataclass(eq=False)
class Choice:
    """`parent` is the furniture in whose outline it lies. A `doubtful` one needs a clear name to stay."""

    proposal: Proposal
    parent: "Choice | None" = None
    doubtful: bool = False


def select(proposals: list[Proposal], sketch: Sketch) -> list[Choice]:
    """In the order to paint them: a later one covers an earlier one."""
    scores = {
        p: p.quality + DEPTH_BONUS * _depth_match(p, sketch) + DETECTION_BONUS * bool(p.detection) for p in proposals
    }
    ranked: list[Proposal] = []
    for proposal in sorted(proposals, key=lambda p: -scores[p] - 10 * _is_furniture(p, sketch)):
        rival = next((p for p in ranked if proposal.iou(p) > RIVAL_IOU), None)
        if (
            rival is None
            or _is_certain(proposal, sketch) > _is_certain(rival, sketch)
            or (rival.detection is None and _is_stacked(proposal, rival, rival.mask, sketch))
        ):
            ranked.append(proposal)
        else:
            rival.detection = rival.detection or proposal.detection

    owner = np.zeros(MASK_SHAPE, np.int32)
    choices: list[Choice] = []
    choice: Choice | None
    for proposal in sorted(ranked, key=lambda p: -p.area):
        host, share = _commonest(owner, proposal.pixels)
        if _is_furniture(proposal, sketch) and not _is_table(proposal, sketch):
            choice = Choice(proposal)
        elif share > 0.5:
            choice = _nested(proposal, choices[host - 1], owner == host, sketch)
        else:
            choice = _alone(proposal, scores[proposal], sketch)
        if choice is not None:
            choices.append(choice)
            owner[proposal.mask] = len(choices)
    # A mask around several things is left with only the seams between them.
    choices = [
        choice
        for k, choice in enumerate(choices, 1)
        if _is_furniture(choice.proposal, sketch) or _is_solid(owner == k, 0.2 * choice.proposal.area)
    ]
    for choice in choices:
        choice.parent = choice.parent if choice.parent in choices else None
    return _leftovers(owner, sketch) + choices


def _commonest(labels: Array, pixels: Array) -> tuple[int, float]:
    """The commonest label above 0 among the pixels, and its share of them."""
    counts = np.bincount(labels.ravel()[pixels], minlength=2)
    label = int(counts[1:].argmax()) + 1
    return label, counts[label] / max(len(pixels), 1)


def _depth_match(proposal: Proposal, sketch: Sketch) -> float:
    """IoU with the likeliest thing that depth found, over the pixels that have depth."""
    thing, share = _commonest(sketch.things, proposal.pixels)
    shared = share * proposal.area
    return shared / max(len(sketch.surfels_at(proposal.pixels)) + np.count_nonzero(sketch.things == thing) - shared, 1)


def _is_large(pixels: Array, sketch: Sketch) -> bool:
    low, high = sketch.extent(pixels)
    return bool(np.linalg.norm(high - low) > FURNITURE_M)


def _is_certain(proposal: Proposal, sketch: Sketch) -> bool:
    """Colour and depth each show this very outline."""
    return proposal.quality >= CERTAIN_QUALITY and _depth_match(proposal, sketch) >= CERTAIN_MATCH


def _is_furniture(proposal: Proposal, sketch: Sketch) -> bool:
    return _detected_as(proposal, FURNITURE) and _is_large(proposal.pixels, sketch)


def _detected_as(proposal: Proposal, words: Collection[str]) -> bool:
    return proposal.detection is not None and proposal.detection.label.rpartition(" ")[2] in words


def _is_table(proposal: Proposal, sketch: Sketch) -> bool:
    """Detected furniture that depth has found as a surface, with its edges in the right place."""
    on_surface = _commonest(sketch.surfaces, proposal.pixels)[1] * proposal.area
    return on_surface > (0.3 if _detected_as(proposal, (TABLE,)) else 0.75) * len(sketch.surfels_at(proposal.pixels))


def _is_solid(mask: Array, least_area: float) -> bool:
    return cv2.countNonZero(cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, _RING[:3, :3])) >= least_area


def _is_flat_thing(proposal: Proposal, sketch: Sketch) -> bool:
    """Its outline is an edge in the image nearly all round, as that of a pool of light is not."""
    rim = proposal.mask & ~cv2.erode(proposal.mask.view(np.uint8), _RING[:3, :3]).view(bool)
    sharp = rim.any() and np.quantile(sketch.edges[rim], 0.15) > MIN_EDGE
    return bool(sharp) and _is_compact(proposal) and _stands_out(proposal, sketch)


def _is_compact(proposal: Proposal) -> bool:
    """A picture or a book is, with its inside filled. The bare surface between other things is not."""
    outlines = cv2.findContours(proposal.mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    outline = max(outlines, key=cv2.contourArea)
    return cv2.contourArea(outline) >= MIN_SOLIDITY * cv2.contourArea(cv2.convexHull(outline))


def _contrast(proposal: Proposal, sketch: Sketch) -> float:
    """How far the mask's colours are from those just around it, for the third of the ring that is most alike."""
    mask = proposal.mask.view(np.uint8)
    around = sketch.lab[np.flatnonzero(cv2.dilate(mask, _RING) > cv2.dilate(mask, _RING[:3, :3]))]
    inside = sketch.lab[proposal.pixels[:: proposal.area // 40 + 1]]
    if not len(around):
        return 0.0
    distance = np.linalg.norm((around[:: len(around) // 40 + 1, None] - inside) * LAB_WEIGHTS, axis=2).mean(1)
    return float(np.sort(distance)[len(distance) // 3])


def _alone(proposal: Proposal, score: float, sketch: Sketch) -> Choice | None:
    surfels = sketch.surfels_at(proposal.pixels)
    surface, share = _commonest(sketch.surfaces, proposal.pixels)
    if share > 0.5 and sketch.oddness[proposal.mask & (sketch.surfaces > 0)].mean() < MIN_ODDNESS:
        return None
    if share > 0.3 and share * proposal.area > SURFACE_SHARE * np.count_nonzero(sketch.surfaces == surface):
        return None
    plane = lies_in(sketch.view, surfels)
    if plane is not None and sketch.unlike(plane, proposal.pixels) < MIN_ODDNESS:
        return None
    if len(surfels) < 0.2 * proposal.area or plane is not None:
        # Black furniture, mirrors and what is too near return no depth.
        unmeasured = len(surfels) < 0.2 * proposal.area and proposal.quality >= MIN_FLAT_QUALITY
        clear = (unmeasured and _is_compact(proposal)) or _is_flat_thing(proposal, sketch)
        return Choice(proposal, doubtful=True) if clear else None
    if any(holds_up(sketch.view.surfels.points[surfels], segment.surface) for segment in sketch.segments):
        return Choice(proposal, doubtful=True) if proposal.quality >= MIN_STACKED_QUALITY else None
    if score >= MIN_SCORE:
        return Choice(proposal)
    return Choice(proposal, doubtful=True) if _stands_out(proposal, sketch) else None


def _stands_out(proposal: Proposal, sketch: Sketch) -> bool:
    """A clear mask of another colour, or a rough one of a very different colour that is large enough to name."""
    if proposal.quality >= MIN_FLAT_QUALITY:
        return _contrast(proposal, sketch) > MIN_CONTRAST
    return proposal.area >= MIN_ROUGH_PX and _contrast(proposal, sketch) > 1.6 * MIN_CONTRAST


def _nested(proposal: Proposal, host: Choice, region: Array, sketch: Sketch) -> Choice | None:
    """A mask inside another is a second object, or a part such as a label, a lid or a drawer."""
    apart = _depth_match(proposal, sketch) > 0.5
    if _is_large(host.proposal.pixels, sketch) or _detected_as(host.proposal, HINGED):
        distinct = (apart and proposal.quality >= MIN_FLAT_QUALITY) or _stands_out(proposal, sketch)
        return Choice(proposal, host, True) if distinct else None
    if _is_certain(proposal, sketch):
        return Choice(proposal)
    if host.doubtful:
        return None
    if proposal.quality >= max(CERTAIN_QUALITY, host.proposal.quality + 0.05) and proposal.area > 0.2 * region.sum():
        return Choice(proposal)
    if host.proposal.detection is not None:
        # The inside of a detected bowl reaches its rim; what stands in it does not end there.
        tops = [sketch.extent(p.pixels)[1][2] for p in (proposal, host.proposal)]
        apart = (apart or proposal.detection is not None) and abs(tops[0] - tops[1]) > 0.005
    elif _is_stacked(proposal, host.proposal, region, sketch):
        return Choice(proposal)
    if proposal.quality < MIN_FLAT_QUALITY:
        return None
    if not apart and _detected_as(host.proposal, ("bowl",)) and _contrast(proposal, sketch) > 1.6 * MIN_CONTRAST:
        return Choice(proposal, host, True)
    return Choice(proposal) if apart else None


def _is_stacked(proposal: Proposal, whole: Proposal, region: Array, sketch: Sketch) -> bool:
    """Whether a clear mask is the upper or the lower of two things that fill `region`, where `whole` shows."""
    rest = np.flatnonzero(cv2.erode((region & ~proposal.mask).view(np.uint8), _RING[:3, :3]))
    if proposal.quality < max(MIN_STACKED_QUALITY, whole.quality - 0.02) or not 0.25 < len(rest) / proposal.area < 2.5:
        return False
    lower, upper = sorted(((low[2], high[2]) for low, high in map(sketch.extent, (proposal.pixels, rest))), key=sum)
    return min(lower[1] - lower[0], upper[1] - upper[0]) > MIN_STACKED_HEIGHT_M and upper[0] > lower[1] - 0.005


def _leftovers(owner: Array, sketch: Sketch) -> list[Choice]:
    free = cv2.dilate((owner > 0).view(np.uint8), _RING[:3, :3]) == 0
    choices = []
    for thing in np.flatnonzero(np.bincount(sketch.things[free]) >= MIN_LEFTOVER_PX).tolist():
        whole = sketch.things == thing
        if thing and _is_solid(whole & free, max(MIN_LEFTOVER_PX, 0.35 * np.count_nonzero(whole))):
            choices.append(Choice(proposal_of(np.where(whole & (owner == 0), 4, -4).astype(np.float32), 0)))
    return choices
