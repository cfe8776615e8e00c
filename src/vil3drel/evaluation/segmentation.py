"""Scores of instance segmentation: masks of frames, and boxes of whole rooms."""

from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from vil3drel.core.box import Box
from vil3drel.core.errors import InputError
from vil3drel.core.frame import Cloud
from vil3drel.core.geometry import Array
from vil3drel.core.scene import Scene
from vil3drel.inputs.frame_folder import read_frame
from vil3drel.perception.overlap import box_iou
from vil3drel.perception.perceiver import Perceiver
from vil3drel.world.catalogue import CATALOGUE

MIN_IOU = 0.25
STRUCTURE = ("floor", "wall", "ceiling")


def overlap_f_measure(predicted: Array, true: Array) -> float:
    """Over label images in which 0 is no object, with instances matched one to one (Xie et al., 2021)."""
    shared = np.zeros((int(predicted.max()) + 1, int(true.max()) + 1))
    np.add.at(shared, (predicted.ravel(), true.ravel()), 1)
    predicted_sizes, true_sizes, shared = shared.sum(1)[1:], shared.sum(0)[1:], shared[1:, 1:]
    matches = linear_sum_assignment(shared / np.maximum(predicted_sizes[:, None] + true_sizes, 1), maximize=True)
    total = predicted_sizes.sum() + true_sizes.sum()
    return float(2 * shared[matches].sum() / total) if total else 1.0


def score_masks(folder: Path, perceiver: Perceiver) -> float:
    """The F-measure of one frame folder whose instances.png has 0 for nothing, 1 for the table, and objects above."""
    true = cv2.imread(str(folder / "instances.png"), cv2.IMREAD_UNCHANGED)
    frame = read_frame(folder)
    if true is None or true.shape != frame.depth_m.shape:
        raise InputError(f"{folder}: instances.png must be a one-channel image of the depth's size")
    return overlap_f_measure(perceiver.perceive(frame).things_mask, true * (true > 1))


@dataclass(frozen=True)
class RoomScore:
    """Floor, walls and ceiling count on neither side. `named` are found, with their name among the first five."""

    objects: int
    found: int
    named: int
    proposed: int


def read_room(path: Path) -> tuple[Cloud, list[tuple[str, Box]]]:
    """A z-up scan, and the axis-aligned box around each labelled object's points."""
    try:
        with np.load(path) as room:
            points, rgb, ids, names = room["xyz_mm"] / 1000, room["rgb"], room["object_id"], room["names"].tolist()
    except (KeyError, ValueError, EOFError, BadZipFile) as error:
        raise InputError(f"{path} must be an .npz with xyz_mm, rgb, object_id and names: {error}") from error
    truth = []
    for id_, name in enumerate(names):
        own = points[ids == id_]
        if len(own) and name not in STRUCTURE:
            truth.append((name, Box(tuple((own.min(0) + own.max(0)) / 2), tuple(np.ptp(own, axis=0)))))
    return Cloud(points, rgb), truth


def score_room(scene: Scene, truth: list[tuple[str, Box]]) -> RoomScore:
    """Each true object is matched with at most one that was seen, and the other way round."""
    seen = [item for item in scene.objects if item.label not in STRUCTURE]
    overlaps = np.array([[box_iou(box, item.box) for item in seen] for _, box in truth]).reshape(len(truth), len(seen))
    matches = linear_sum_assignment(overlaps + (overlaps >= MIN_IOU), maximize=True)
    pairs = [(truth[i][0], seen[j]) for i, j in zip(*matches, strict=True) if overlaps[i, j] >= MIN_IOU]
    named = sum(any(name in CATALOGUE[own].words for own, _ in item.names[:5]) for name, item in pairs)
    return RoomScore(len(truth), len(pairs), named, len(seen))
