"""Images as ML-Agents observations, named `<view>_color` and `<view>_depth`.

Depth is either one channel of metres, or, to survive PNG, millimetres as 256 * red + green. Shapes are
(height, width, channels) up to version 2 of the Unity package, and (channels, height, width) from version 3.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2
import numpy as np

from vil3drel.bridge.mlagents import Observation
from vil3drel.bridge.snapshot import VIEWS
from vil3drel.core.errors import InputError
from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array
from vil3drel.inputs.images import decode_colour_file, depth_in_metres

SENSORS = tuple(f"{view}_{kind}" for view in VIEWS for kind in ("color", "depth"))
_FLOATS, _PNG = 0, 1  # CompressionTypeProto
CODERS = ThreadPoolExecutor(len(VIEWS))  # PNG takes most of a step, and needs no GIL


def encode_frame(view: str, frame: Frame, channels_first: bool, png: bool = True) -> list[Any]:
    assert frame.color is not None
    depth_mm = np.rint(frame.depth_m * 1000).astype(np.int32)
    depth_mm[depth_mm > 0xFFFF] = 0
    packed = np.stack([depth_mm >> 8, depth_mm & 0xFF, 0 * depth_mm], axis=-1, dtype=np.uint8, casting="unsafe")
    observations = []
    for kind, image in (("color", frame.color), ("depth", packed)):
        ordered = image.transpose(2, 0, 1) if channels_first else image
        observation = Observation(name=f"{view}_{kind}", shape=ordered.shape, compression_type=_PNG if png else _FLOATS)
        if png:
            observation.compressed_data = cv2.imencode(".png", cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes()
        else:
            observation.float_data.data.extend((ordered.ravel() / 255).tolist())
        observations.append(observation)
    return observations


def decode_views(observations: Iterable[Any]) -> dict[str, tuple[Array, Array]]:
    """Each view's colour (uint8 RGB) and depth (float32 metres). Other sensors are left alone."""
    named = {observation.name: observation for observation in observations}
    if missing := [name for name in SENSORS if name not in named]:
        raise InputError(f"the agent has no sensor {', '.join(missing)}. It has: {', '.join(named) or 'none'}")
    images = CODERS.map(lambda view: (_bytes(named[f"{view}_color"]), _depth(named[f"{view}_depth"])), VIEWS)
    return dict(zip(VIEWS, images, strict=True))


def _depth(observation: Any) -> Array:
    if observation.compression_type == _FLOATS and _shape(observation)[2] == 1:
        return depth_in_metres(_floats(observation)[..., 0])
    packed = _bytes(observation)
    if packed[..., 2].any():
        raise InputError(f"{observation.name} is a picture, not depth: it must be millimetres as 256 * red + green")
    return depth_in_metres(packed[..., 0].astype(np.uint16) << 8 | packed[..., 1])


def _bytes(observation: Any) -> Array:
    shape = _shape(observation)
    if shape[2] != 3:
        raise InputError(f"{observation.name} must have 3 channels, not {shape[2]}; turn Grayscale off")
    if observation.compression_type == _FLOATS:
        return np.rint(_floats(observation) * 255).astype(np.uint8)
    image = decode_colour_file(observation.compressed_data)
    if image.shape != shape:
        raise InputError(f"{observation.name} is declared as {list(observation.shape)}, but its PNG is {image.shape}")
    return image


def _floats(observation: Any) -> Array:
    shape, values = tuple(observation.shape), observation.float_data
    if len(values.data) != np.prod(shape):
        raise InputError(f"{observation.name} is declared as {list(shape)}, but has {len(values.data)} values")
    # Packed floats end their message, and reading them there is far faster than one by one.
    image = np.frombuffer(values.SerializeToString()[-4 * len(values.data) :], "<f4").reshape(shape)
    return image if shape == _shape(observation) else image.transpose(1, 2, 0)


def _shape(observation: Any) -> tuple[int, ...]:
    """(height, width, channels). No image is 4 pixels high, so the layout shows in the shape."""
    shape = tuple(observation.shape)
    if len(shape) != 3 or min(shape) < 1:
        raise InputError(f"{observation.name} must be an image, but its shape is {list(shape)}")
    return (*shape[1:], shape[0]) if shape[0] <= 4 else shape
