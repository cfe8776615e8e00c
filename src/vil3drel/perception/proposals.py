"""Masks that may be objects: SAM is prompted with what depth and the detector found, then wherever no mask lies."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from vil3drel.core.geometry import Array
from vil3drel.perception.detector import Detection
from vil3drel.perception.masks import MASK_SHAPE, Prompter
from vil3drel.perception.sketch import MARKING_CONTRAST, Sketch

# Sizes are in pixels of a mask, each about 4x4 pixels of a VGA image.
MIN_AREA_PX = 16
MAX_BOX_PROMPTS = 24
MAX_MARKING_PROMPTS = 10
MAX_PATCH_PROMPTS = 20
MAX_SECOND_PROMPTS = 6
# A mask over more of the image than this is background, and is not asked about again.
MAX_SECOND_SHARE = 0.25
POINT_ROUNDS = 3
POINTS_A_ROUND = 8
# A point is prompted at least this far from any edge.
MIN_CLEARANCE_PX = 1.9
MIN_QUALITY = 0.6
MIN_DETECTED_QUALITY = 0.4
CLEAR_QUALITY = 0.78
# Masks that overlap more than this are one proposal.
SAME_IOU = 0.8
# A region is not prompted when this share of it is known already.
KNOWN_SHARE = 0.8
KNOWN_BOX_SHARE = 0.9

# Three points and their kinds.
Prompt = tuple[list[tuple[float, float]], list[int]]


@dataclass(eq=False)
class Proposal:
    """`quality` is SAM's predicted IoU, lowered where the mask's edge is soft. `pixels` are flat indices."""

    logits: Array
    mask: Array
    pixels: Array
    quality: float
    detection: Detection | None = None

    @property
    def area(self) -> int:
        return len(self.pixels)

    def iou(self, other: "Proposal") -> float:
        shared = np.count_nonzero(other.mask.ravel()[self.pixels])
        return shared / (self.area + other.area - shared)


def proposal_of(logits: Array, score: float) -> Proposal:
    mask = logits > 0
    stability = int(np.count_nonzero(logits > 1)) / max(int(np.count_nonzero(logits > -1)), 1)
    return Proposal(logits, mask, np.flatnonzero(mask), float(score * np.sqrt(stability)))


def propose(
    prompter: Prompter, sketch: Sketch, detections: list[Detection], known: Array | None = None
) -> list[Proposal]:
    proposals: list[Proposal] = []
    skipped = np.zeros(MASK_SHAPE, np.uint8) if known is None else cv2.resize(known.view(np.uint8), MASK_SHAPE[::-1])
    # Dark and shiny things leave holes in the depth, and are prompted too.
    unexplained = cv2.morphologyEx(sketch.valid.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((21, 21), np.uint8))
    unexplained[(sketch.surfaces > 0) & (sketch.oddness < MARKING_CONTRAST / 2)] = 0
    unexplained[skipped > 0] = 0

    def unknown(labels: Array) -> Array:
        flat = labels.ravel()
        return labels * (np.bincount(flat, skipped.ravel()) < KNOWN_SHARE * np.bincount(flat))[labels]

    def allowed(for_all: int) -> int:
        return round(for_all * (1 - skipped.mean()))

    def ask(prompts: list[Prompt]) -> list[list[Proposal]]:
        if not prompts:
            return []
        points, kinds = (np.array(column) for column in zip(*prompts, strict=True))
        logits, scores = prompter((points / MASK_SHAPE[::-1]).astype(np.float32), kinds.astype(np.int64))
        return [list(map(proposal_of, *answer)) for answer in zip(logits, scores, strict=True)]

    def collect(prompts: list[Prompt]) -> None:
        for answers in ask(prompts):
            good = [answer for answer in answers if answer.quality >= MIN_QUALITY and answer.area >= MIN_AREA_PX]
            for answer in good:
                _add(proposals, answer)
            best = max(answers, key=lambda answer: answer.quality)
            if best.quality >= CLEAR_QUALITY:
                unexplained[best.mask] = 0

    boxed = {detection: skipped[_pixels_in(_corners(detection))] for detection in detections}
    detections = [detection for detection, known in boxed.items() if known.sum() <= KNOWN_BOX_SHARE * known.size]
    corners = [_corners(detection) for detection in detections]
    for detection, box, answers in zip(detections, corners, ask([_box(*box) for box in corners]), strict=True):
        whole = max(answers, key=lambda answer: answer.quality + _share_of_box(answer, box))
        if whole.area >= MIN_AREA_PX and whole.quality >= MIN_DETECTED_QUALITY:
            whole.detection = detection
            _add(proposals, whole)
    collect(
        _boxes(unknown(sketch.things))[:MAX_BOX_PROMPTS]
        + _boxes(unknown(sketch.markings()))[: allowed(MAX_MARKING_PROMPTS)]
    )
    collect(_points(unknown(sketch.patches), allowed(MAX_PATCH_PROMPTS)))
    for _ in range(allowed(POINT_ROUNDS)):
        collect(_gaps(unexplained))
    collect(_rough(proposals)[: allowed(MAX_SECOND_PROMPTS)])
    return proposals


def _rough(proposals: list[Proposal]) -> list[Prompt]:
    """Boxes around the rough masks that no clear one accounts for. SAM is surer of a box than of a point."""
    taken, prompts = np.zeros(MASK_SHAPE, bool), []
    for proposal in sorted(proposals, key=lambda p: (p.quality < CLEAR_QUALITY, -p.area)):
        if proposal.quality >= CLEAR_QUALITY:
            taken |= proposal.mask
        elif taken[proposal.mask].mean() < 0.3 and proposal.area < MAX_SECOND_SHARE * taken.size:
            taken |= proposal.mask
            prompts += _boxes(cv2.morphologyEx(proposal.mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))))
    return prompts


def _point(x: float, y: float) -> Prompt:
    return [(x + 0.5, y + 0.5), (0, 0), (0, 0)], [1, -1, -1]


def _box(left: float, top: float, right: float, bottom: float) -> Prompt:
    return [(left, top), (right, bottom), (0, 0)], [2, 3, -1]


def _corners(detection: Detection) -> Array:
    return detection.corners * (MASK_SHAPE[::-1] * 2)


def _pixels_in(box: Array) -> tuple[slice, slice]:
    left, top, right, bottom = box.round().astype(int)
    return slice(top, bottom), slice(left, right)


def _share_of_box(proposal: Proposal, box: Array) -> float:
    inside = proposal.mask[_pixels_in(box)]
    return (2 * np.count_nonzero(inside) - proposal.area) / max(inside.size, 1)


def _clearance(mask: Array) -> Array:
    return cv2.distanceTransform(np.pad(mask, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1].copy()


def _roomy(labels: Array) -> list[tuple[tuple[slice, slice], int, int]]:
    """The bounds and the innermost x and y of each label that is not a sliver, largest first."""
    areas, slices, found = np.bincount(labels.ravel()), ndimage.find_objects(labels), []
    for label in np.argsort(-areas).tolist():
        if label and areas[label] >= MIN_AREA_PX:
            rows, columns = slices[label - 1]
            _, clearance, _, (x, y) = cv2.minMaxLoc(_clearance(labels[rows, columns] == label))
            if clearance >= MIN_CLEARANCE_PX:
                found.append(((rows, columns), x + columns.start, y + rows.start))
    return found


def _boxes(labels: Array) -> list[Prompt]:
    return [_box(columns.start, rows.start, columns.stop, rows.stop) for (rows, columns), _, _ in _roomy(labels)]


def _points(labels: Array, most: int) -> list[Prompt]:
    return [_point(x, y) for _, x, y in _roomy(labels)[:most]]


def _gaps(unexplained: Array) -> list[Prompt]:
    """Points in the widest gaps, each of which is then struck out so that it is asked only once."""
    prompts, room = [], _clearance(unexplained)
    for _ in range(POINTS_A_ROUND):
        _, clearance, _, (x, y) = cv2.minMaxLoc(room)
        if clearance < MIN_CLEARANCE_PX:
            break
        prompts.append(_point(x, y))
        cv2.circle(room, (x, y), int(2 * clearance) + 3, (0,), -1)
        cv2.circle(unexplained, (x, y), int(clearance), (0,), -1)
    return prompts


def _add(proposals: list[Proposal], new: Proposal) -> None:
    for index, old in enumerate(proposals):
        if min(old.area, new.area) > SAME_IOU * max(old.area, new.area) and new.iou(old) > SAME_IOU:
            proposals[index] = max(old, new, key=lambda proposal: proposal.quality)
            proposals[index].detection = old.detection or new.detection
            return
    proposals.append(new)
