"""Drawn textures. Those for surfaces are grey and tile, so that one serves every colour."""

from functools import cache

import cv2
import numpy as np

from vil3drel.core.geometry import Array

SIZE = 256
Rgb = tuple[int, int, int]


def _noise(rng: np.random.Generator, across_px: float, down_px: float) -> Array:
    """Tiling noise of unit variance, with features of about the given size."""
    fy, fx = np.fft.fftfreq(SIZE)[:, None], np.fft.rfftfreq(SIZE)
    spectrum = np.fft.rfft2(rng.normal(size=(SIZE, SIZE))) / (1 + (4 * fx * across_px) ** 2 + (4 * fy * down_px) ** 2)
    field = np.fft.irfft2(spectrum)
    return (field - field.mean()) / field.std()


@cache
def surface(kind: str, variant: int = 0) -> Array:
    """`kind` is wood, planks, tiles, marble, carpet, plaster, stripes or checks."""
    rng = np.random.default_rng(variant)
    y, x = np.mgrid[:SIZE, :SIZE]
    if kind in ("wood", "planks"):
        shade = 0.028 * _noise(rng, 60, 1.2) + 0.022 * np.sin(4 * _noise(rng, 220, 22))
        if kind == "planks":
            row = y // 32
            along = (x + rng.integers(SIZE, size=8)[row]) % SIZE
            shade += rng.normal(0, 0.04, 8)[row] - 0.25 * ((y % 32 == 0) | (along == 0))
    elif kind == "tiles":
        joints = (x % 64 < 2) | (y % 64 < 2)
        shade = 0.015 * _noise(rng, 9, 9) + rng.normal(0, 0.02, (4, 4))[y // 64, x // 64] - 0.25 * joints
    elif kind == "marble":
        shade = 0.015 * _noise(rng, 8, 8) - 0.13 * np.exp(-np.abs(_noise(rng, 70, 40)) * 7)
    elif kind == "stripes":
        shade = 0.006 * _noise(rng, 2, 2) - 0.07 * (x % 32 < 14)
    elif kind == "checks":
        shade = 0.01 * _noise(rng, 1, 1) - 0.08 * (x % 32 < 16) - 0.08 * (y % 32 < 16)
    else:
        shade = {"carpet": 0.045, "plaster": 0.007}[kind] * _noise(rng, 0.7, 0.7) + 0.007 * _noise(rng, 30, 30)
    return np.repeat(np.clip((0.92 + shade) * 255, 0, 255).astype(np.uint8)[..., None], 3, axis=2)


def label(words: str, background: Rgb, accent: Rgb, rng: np.random.Generator, repeats: int = 1) -> Array:
    """A package's print: a name, a picture of the contents and small print. `repeats` is for going round a can."""
    image = np.full((SIZE, SIZE, 3), background, np.uint8)
    ink = (30, 30, 40) if np.dot(background, (0.3, 0.6, 0.1)) > 150 else (250, 248, 240)
    cv2.rectangle(image, (0, 0), (SIZE, int(rng.integers(8, 24))), accent, -1)
    (width, _), _ = cv2.getTextSize(words, cv2.FONT_HERSHEY_DUPLEX, 1.0, 2)
    scale = min(210 / width, 2.2)
    origin = (int(SIZE - width * scale) // 2, int(rng.integers(75, 95)))
    cv2.putText(image, words, origin, cv2.FONT_HERSHEY_DUPLEX, scale, ink, 3, cv2.LINE_AA)
    centre = rng.integers((100, 150), (156, 170))
    cv2.ellipse(image, tuple(centre.tolist()), (62, 42), 0, 0, 360, (245, 242, 232), -1, cv2.LINE_AA)
    for spot in centre + rng.normal(0, (22, 11), (26, 2)).astype(int):
        shade = (np.array(accent) * rng.uniform(0.7, 1.0)).tolist()
        cv2.circle(image, tuple(spot.tolist()), int(rng.integers(5, 11)), shade, -1, cv2.LINE_AA)
    for row in (226, 238):
        cv2.line(image, (24, row), (int(rng.integers(90, 200)), row), ink, 2)
    return cv2.resize(np.tile(image[::-1], (1, repeats, 1)), (SIZE, SIZE), interpolation=cv2.INTER_AREA)


def outdoors(rng: np.random.Generator) -> Array:
    return _landscape(np.array([170, 205, 250]), np.array([110, 160, 95]), rng)


def painting(rng: np.random.Generator) -> Array:
    return _landscape(rng.uniform((120, 150, 170), (240, 210, 240)), rng.uniform((40, 70, 30), (170, 150, 110)), rng)


def _landscape(sky: Array, land: Array, rng: np.random.Generator) -> Array:
    y = np.linspace(0, 1, SIZE)[:, None]
    image = np.broadcast_to((sky + (250 - sky) * (1 - y))[:, None], (SIZE, SIZE, 3)).copy()
    for layer, nearness in enumerate((0.35, 0.65, 1.0)):
        image[y < 0.58 - 0.17 * layer + 0.06 * _noise(rng, 60, 60)[0]] = sky + (land - sky) * nearness
    return image.astype(np.uint8)
