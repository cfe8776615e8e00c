"""Where an observation's objects are in its image."""

from collections.abc import Sequence

import cv2
import numpy as np

from vil3drel.core.errors import InputError
from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array
from vil3drel.core.scene import SceneObject
from vil3drel.perception.appearance import crop
from vil3drel.perception.observation import Observation
from vil3drel.perception.surfels import thinned

# An object within this share of the image's side from its edge is taken to go on beyond it.
EDGE_SHARE = 0.01
SIDES_PX = (15, 60)
LEAST_CLARITY = 0.8
# A stub fills under this share of the image, and so much of its upper edge is hidden by something this much nearer.
STUB_SHARE, HIDDEN_SHARE, NEARER_M = 0.002, 0.75, 0.25


def _turns_to_upright(frame: Frame, observation: Observation) -> int:
    observer = observation.scene.observer
    rotation = np.eye(3) if frame.camera_to_world is None or observer is None else frame.camera_to_world[:3, :3]
    right, down, _ = rotation.T @ observation.scene.gravity
    return round(np.arctan2(-right, down) / (np.pi / 2)) if np.hypot(right, down) > 0.3 else 0


def crops_of(observation: Observation, ids: Sequence[int]) -> dict[int, tuple[Array, Array]]:
    """For each object that shows, its crop and mask, turned upright if the camera is not."""
    frame = observation.reading
    assert isinstance(frame, Frame) and frame.color is not None
    crops, turns = {}, _turns_to_upright(frame, observation)
    for id_ in ids:
        mask = observation.mask == id_
        for child, parent in observation.parents.items():
            if parent == id_:
                mask |= observation.mask == child
        if mask.any():
            crops[id_] = crop(frame.color, mask, turns)
    return crops


def inner_pixels(image: Array, mask: Array) -> Array:
    """A sample of a crop's pixels on the object, away from its rim."""
    inner = cv2.erode(np.ascontiguousarray(mask), np.ones((9, 9), np.uint8))
    return thinned(image[(inner if inner.any() else mask) > 0] if mask.any() else image[len(image) // 2], 200)


def clarities(observation: Observation) -> Array:
    """By id, how far a crop is to be believed. The network is as sure of a blur of 20 pixels as of a photograph."""
    sides = np.sqrt(np.bincount(observation.mask.ravel(), minlength=2**16))
    return np.interp(sides, SIDES_PX, (LEAST_CLARITY, 1.0))


def cut_off_ids(observation: Observation) -> set[int]:
    mask = observation.mask
    inset = int(EDGE_SHARE * max(mask.shape))
    return set(np.concatenate([mask[[inset, -1 - inset]].ravel(), mask[:, [inset, -1 - inset]].ravel()]).tolist())


def is_stub(observation: Observation, id_: int) -> bool:
    """Whether a few pixels are all that shows from under something, as of a table's far leg under its near edge."""
    frame, own = observation.reading, observation.mask == id_
    if not isinstance(frame, Frame) or not 0 < np.count_nonzero(own) < STUB_SHARE * own.size:
        return False
    own, depth_m = (np.rot90(image, _turns_to_upright(frame, observation)) for image in (own, frame.depth_m))
    columns = np.flatnonzero(own.any(axis=0))
    above_m = depth_m[(own[:, columns].argmax(axis=0) - round(EDGE_SHARE * len(own))).clip(0), columns]
    return bool(np.mean((above_m > 0) & (above_m < np.median(depth_m[own]) - NEARER_M)) >= HIDDEN_SHARE)


def central_object(observation: Observation, id_: int | None = None) -> SceneObject:
    """The object with this id. With none, the one that fills most of the middle of the image, surfaces aside."""
    mask = observation.mask
    y, x = (np.linspace(-1, 1, side) for side in mask.shape)
    centrality = np.bincount(mask.ravel(), np.exp(-12 * (y[:, None] ** 2 + x**2)).ravel(), 2**16)
    shown = {item.id: item for item in observation.scene.objects if centrality[item.id] > 0}
    if id_ is not None:
        if id_ not in shown:
            raise InputError(f"the view has no object {id_}. It has: {', '.join(map(str, shown)) or 'none'}")
        return shown[id_]
    things = [item for item in shown.values() if item.id not in observation.surfaces and item.label != "person"]
    if not things:
        raise InputError("no object was seen; put it on a table, in the middle of the view")
    return max(things, key=lambda item: centrality[item.id])
