"""Which way a head faces, from a crop of fixed size in metres."""

import hashlib
import math
from functools import cache

import cv2
import numpy as np

from vil3drel.core.files import shipped
from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array
from vil3drel.networks.runtime import Network
from vil3drel.networks.spec import NetworkSpec
from vil3drel.perception.people.patch import person_axes

WEIGHTS = "head_direction.safetensors"
CROP_PX, CROP_M = 32, 0.36
# Surfaces further than this in front of or behind the head's middle are not the head or its shoulders.
RELIEF_M = 0.18
# A direction is reported when the network expects to be within about this angle. It has seen only simulated people,
# and its real errors are larger than it expects.
MAX_SPREAD = math.radians(6.5)
# With the eyes and brow out of the image, the rest of a face says too little.
BROW_M = 0.06


def head_crop(frame: Frame, centre: Array, up: Array) -> tuple[Array, Array]:
    """The crop, and its axes as rows in the optical frame: right, up, and along the line of sight.

    Its channels are where the head is, its relief, and its brightness and redness against the head's own.
    """
    right, sight = person_axes(centre, up)[0], centre / np.linalg.norm(centre)
    axes = np.stack([right, np.cross(right, sight), sight])
    # Twice as many samples as pixels each way, so that a near head is averaged and not aliased.
    steps = np.linspace(-CROP_M / 2, CROP_M / 2, 2 * CROP_PX)
    places = centre + steps[:, None] * axes[0] - (steps[:, None, None] + 0.02) * axes[1]
    pixels = frame.camera.project(places).astype(np.float32)
    depth = cv2.remap(frame.depth_m, pixels, None, cv2.INTER_NEAREST)  # type: ignore[call-overload]
    relief = (depth / places[..., 2] - 1) * np.linalg.norm(centre) / RELIEF_M
    crop = np.zeros((*depth.shape, 4), np.float32)
    inside = abs(relief) < 1
    crop[inside, 0], crop[inside, 1] = 1, 2 * relief[inside]
    if frame.color is not None and inside.any():
        rgb = cv2.remap(frame.color, pixels, None, cv2.INTER_LINEAR)[inside] + 8.0  # type: ignore[call-overload]
        looks = np.stack([np.log(rgb.sum(1)), 2 * np.log(rgb[:, 0] / rgb[:, 2])], axis=1)
        crop[inside, 2:] = looks - looks.mean(0)
    return cv2.resize(crop, (CROP_PX, CROP_PX), interpolation=cv2.INTER_AREA).transpose(2, 0, 1).copy(), axes


@cache
def facing_network() -> Network:
    path = shipped("models") / WEIGHTS
    spec = NetworkSpec("head_direction:trained", {"weights": str(path)}, hashlib.sha256(path.read_bytes()).hexdigest())
    return Network(spec, "cpu", threads=1)  # it is too small to gain from a GPU


def head_direction(frame: Frame, centre: Array, up: Array) -> Array | None:
    """A unit vector in the optical frame, or None where the network is unsure."""
    column, row = frame.camera.project(centre + BROW_M * up)
    if not (0 <= column < frame.camera.width and 0 <= row < frame.camera.height):
        return None
    crop, axes = head_crop(frame, centre, up)
    vector = facing_network()(crops=crop[None])[0][0].astype(float)
    concentration = np.linalg.norm(vector)
    return vector @ axes / concentration if concentration > MAX_SPREAD**-2 else None
