"""Records with named fields, as cloud messages and cloud files both hold them, as a `Cloud`."""

from dataclasses import dataclass

import numpy as np

from vil3drel.core.errors import InputError
from vil3drel.core.frame import Cloud
from vil3drel.core.geometry import Array
from vil3drel.inputs.images import shows_colour

CHANNEL_NAMES = (("r", "g", "b"), ("red", "green", "blue"), ("diffuse_red", "diffuse_green", "diffuse_blue"))


@dataclass(frozen=True, eq=False)
class OrganisedCloud(Cloud):
    """In rows and columns. `valid` marks the pixels that gave points; `image` has colour at the others too."""

    valid: Array | None = None
    image: Array | None = None


def cloud_from_records(records: Array) -> Cloud:
    """`records` is a structured array (height, width). Points that are not finite, or all zero, are left out."""
    columns = {name.lower(): records[name] for name in records.dtype.names or ()}
    if not {"x", "y", "z"} <= columns.keys():
        raise InputError(f"a cloud needs the fields x, y and z; this one has {', '.join(columns) or 'none':.200}")
    x, y, z = (columns[axis] for axis in "xyz")
    with np.errstate(all="ignore"):
        valid = np.isfinite(x) & np.isfinite(y) & np.isfinite(z) & ((x != 0) | (y != 0) | (z != 0))
    # Doubles stay doubles: a float has no millimetres left 10 km from the origin.
    points = np.stack([x[valid], y[valid], z[valid]], axis=1, dtype=np.float64 if x.itemsize == 8 else np.float32)
    image = _colours(columns)
    colours = None if image is None else image[valid]
    if colours is not None and not shows_colour(colours):
        colours = None
    if min(records.shape) > 1:
        return OrganisedCloud(points, colours, valid=valid, image=image)
    return Cloud(points, colours)


def _colours(columns: dict[str, Array]) -> Array | None:
    for name in ("rgb", "rgba"):
        if name in columns and columns[name].itemsize == 4:
            packed = columns[name].view(columns[name].dtype.byteorder + "u4")
            return np.stack([(packed >> shift).astype(np.uint8) for shift in (16, 8, 0)], axis=-1)
    for names in CHANNEL_NAMES:
        if columns.keys() >= set(names):
            channels = np.nan_to_num(np.stack([columns[name] for name in names], axis=-1))
            top = channels.max(initial=0)
            scale = 255 if channels.dtype.kind == "f" and top <= 1 else 1 / 257 if top > 255 else 1
            return np.rint(channels * np.float64(scale)).clip(0, 255).astype(np.uint8)
    return None
