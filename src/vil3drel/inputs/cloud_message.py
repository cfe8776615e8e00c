"""sensor_msgs/PointCloud2."""

from dataclasses import replace
from typing import Any

import numpy as np

from vil3drel.core import limits
from vil3drel.core.errors import InputError
from vil3drel.core.frame import Cloud
from vil3drel.inputs.messages import frame_name, payload, stamp_s
from vil3drel.inputs.points import CHANNEL_NAMES, cloud_from_records

# By the constants of sensor_msgs/PointField.
NUMBER_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 8: "f8"}
USED_FIELDS = {"x", "y", "z", "rgb", "rgba"}.union(*CHANNEL_NAMES)


def decode_cloud(message: Any) -> Cloud:
    height, width, point_step = int(message.height), int(message.width), int(message.point_step)
    limits.POINTS.check(height * width, "the cloud")
    dtype, data = _record_type(message), payload(message)
    row = width * point_step
    row_step = row if len(data) == row * height else max(int(message.row_step), row)
    if height * width and len(data) < row_step * (height - 1) + row:
        raise InputError(f"the cloud has {width}x{height} points of {point_step} bytes, but only {len(data):,} bytes")
    records = np.ndarray((height, width), dtype, data, strides=(row_step, point_step)) if height * width else None
    cloud = cloud_from_records(np.zeros((1, 0), dtype) if records is None else records)
    return replace(cloud, frame_id=frame_name(message.header.frame_id) or "camera", stamp=stamp_s(message.header.stamp))


def _record_type(message: Any) -> np.dtype[Any]:
    layout: Any = {}
    for field in message.fields:
        name = field.name.strip().lower()
        if name not in USED_FIELDS:
            continue
        if field.datatype not in NUMBER_TYPES:
            raise InputError(f"the cloud's field {name} has the unknown type {field.datatype}")
        # Packed colour is four bytes, however the field describes them.
        number_type = "u4" if name in ("rgb", "rgba") else NUMBER_TYPES[field.datatype]
        dtype = np.dtype((">" if message.is_bigendian else "<") + number_type)
        if field.offset + dtype.itemsize > message.point_step:
            raise InputError(f"the cloud's field {name} ends beyond its point_step of {message.point_step}")
        layout[name] = (dtype, int(field.offset))
    if not {"x", "y", "z"} <= layout.keys():
        names = ", ".join(field.name for field in message.fields) or "none"
        raise InputError(f"a cloud needs the fields x, y and z; this one has {names:.200}")
    return np.dtype(layout)
