"""What a stereo depth camera, such as a RealSense D435, makes of a perfect image."""

from dataclasses import replace

import cv2
import numpy as np

from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array

# The depth error is z^2 * SUBPIXEL / (STEREO_FOCAL_PX * BASELINE_M): 2.5 mm at 1 m, and 1 cm at 2 m.
BASELINE_M, STEREO_FOCAL_PX, SUBPIXEL, DISPARITY_STEPS = 0.05, 640.0, 0.08, 32
RANGE_M = (0.2, 8.0)
# Block matching makes errors come in patches and edges wander. Both are in pixels of an image 640 wide.
PATCH_PX, WANDER_PX = 5, 0.6
# Surfaces seen more obliquely than about 82 degrees return too little of the projected pattern.
GRAZING_SLOPE = 7.0


def with_sensor_noise(frame: Frame, rng: np.random.Generator) -> Frame:
    colour = None if frame.color is None else _colour(frame.color, rng)
    return replace(frame, depth_m=_depth(frame, rng), color=colour)


def _patches(shape: tuple[int, ...], rng: np.random.Generator, patch_px: float = PATCH_PX) -> Array:
    """Smooth noise of about unit variance."""
    columns = max(round(640 / patch_px), 2)
    coarse = rng.standard_normal((max(columns * shape[0] // shape[1], 2), columns), dtype=np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC) * 1.15


def _depth(frame: Frame, rng: np.random.Generator) -> Array:
    shape = frame.depth_m.shape
    y, x = np.indices(shape, np.float32)
    wander = WANDER_PX * shape[1] / 640
    from_x, from_y = x + wander * _patches(shape, rng), y + wander * _patches(shape, rng)
    true = np.maximum(frame.depth_m, np.float32(1e-3))
    z = cv2.remap(true, from_x, from_y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    # Some pixels on an edge take a depth between its two sides.
    z = np.where(_patches(shape, rng, 2) > 1, cv2.blur(z, (3, 3)), z)

    # The second camera, to the right, does not see what a nearer thing hides from it.
    in_second = x - np.float32(frame.camera.fx * BASELINE_M) / z
    missing = in_second > np.minimum.accumulate(in_second[:, ::-1], axis=1)[:, ::-1] + 1
    slope = cv2.magnitude(cv2.Sobel(true, -1, 1, 0), cv2.Sobel(true, -1, 0, 1)) / 8 * frame.camera.fx / true
    luck = _patches(shape, rng)
    missing |= (slope > GRAZING_SLOPE) & (luck > 0.2)
    if frame.color is not None:  # black things return little light
        missing |= (cv2.cvtColor(frame.color, cv2.COLOR_RGB2GRAY) < 30) & (luck > 1.5)
    missing |= (luck > 3.1) | (z < RANGE_M[0]) | (z > RANGE_M[1])

    disparity = STEREO_FOCAL_PX * BASELINE_M / z + SUBPIXEL * _patches(shape, rng)
    measured = STEREO_FOCAL_PX * BASELINE_M * DISPARITY_STEPS / np.maximum(np.rint(disparity * DISPARITY_STEPS), 1)
    return np.where(missing, 0, measured.round(3)).astype(np.float32)


def _colour(image: Array, rng: np.random.Generator) -> Array:
    """Grain, and an exposure and white balance that hunt a little."""
    gain = (rng.normal(1, 0.015) * rng.normal(1, 0.006, 3)).astype(np.float32)
    grain = 2.2 * rng.standard_normal((*image.shape[:2], 1), dtype=np.float32)
    return (image * gain + grain).clip(0, 255).astype(np.uint8)
