"""Image files and raw pixels as the colour and depth of a `Frame`."""

import io
import warnings

import numpy as np
from PIL import Image

from vil3drel.core import limits
from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Array

MILLIMETRE_M = 0.001
# No depth camera measures this far. Simulators put their far plane beyond it, and 65535 means "no reading".
MAX_DEPTH_M = 65.0


def _open(data: bytes | memoryview) -> Image.Image:
    """Decodes only once the header has shown the image to be within the limit."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            image = Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "TIFF", "BMP", "PPM", "WEBP"))
        limits.PIXELS.check(image.width * image.height, "the image")
        image.load()
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"the image has too many pixels; the limit is {limits.PIXELS.most:,.0f}") from error
    except Image.UnidentifiedImageError as error:
        raise InputError("not a JPEG, PNG, TIFF, BMP, PPM or WebP image") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"the image is damaged: {error}") from error
    return image


def decode_colour_file(data: bytes | memoryview) -> Array:
    """(height, width, 3) uint8 RGB."""
    image = _open(data)
    if image.mode.startswith(("I", "F")):
        return stretch_grey(np.asarray(image))
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def decode_depth_file(data: bytes | memoryview) -> Array:
    """The stored numbers, in whatever unit they have."""
    image = _open(data)
    if not image.mode.startswith(("I", "F")):
        raise InputError(
            f"depth is an 8-bit {image.format} picture ({image.mode}), which holds no distances; "
            "it must be 16-bit millimetres or 32-bit metres"
        )
    return np.asarray(image)


def stretch_grey(pixels: Array) -> Array:
    """Deep grey images, as infrared cameras give, use only the bottom of their range."""
    finite = np.nan_to_num(pixels.astype(np.float32), posinf=0).clip(0)
    return np.repeat((finite * (255 / max(finite.max(), 1))).astype(np.uint8)[..., None], 3, axis=2)


def depth_in_metres(values: Array, unit_m: float | None = None) -> Array:
    """Whole numbers are millimetres and floats are metres (REP 118), unless `unit_m` says otherwise."""
    is_float = values.dtype.kind == "f"
    with np.errstate(invalid="ignore", over="ignore"):
        depth_m = values.astype(np.float32) * np.float32(unit_m or (1 if is_float else MILLIMETRE_M))
        usable = (depth_m > 0) & (depth_m < MAX_DEPTH_M)
        if is_float and not usable.any():
            readings = depth_m[np.isfinite(depth_m) & (depth_m > 0)]
            if readings.size and readings.min() < readings.max():
                raise InputError(f"floating-point depth must be in metres, but its nearest value is {readings.min():g}")
    depth_m[~usable] = 0
    return depth_m


def shows_colour(rgb: Array) -> bool:
    """False for a grey image, even one that is stored with three channels."""
    sample = rgb.reshape(-1, 3)[:: max(1, rgb.size // 6000) | 1]
    return bool((sample[:, :2] != sample[:, 1:]).any())
