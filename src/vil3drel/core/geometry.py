"""Vectors, quaternions (x, y, z, w) and rigid transforms. Metres and radians."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vil3drel.core.errors import InputError

Array = NDArray[Any]
Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]

IDENTITY: Quaternion = (0.0, 0.0, 0.0, 1.0)
DOWN: Vector = (0.0, 0.0, -1.0)


def _finite_numbers(values: Iterable[Any], count: int, what: str) -> Any:
    try:
        numbers = () if isinstance(values, str) else tuple(map(float, values))
    except (TypeError, ValueError):
        numbers = ()
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise InputError(f"{what} must be {count} finite numbers, not {values!r:.80}")
    return numbers


def as_vector(values: Iterable[Any], what: str = "a vector") -> Vector:
    """Three plain floats, which is what JSON and ROS messages need."""
    return _finite_numbers(values, 3, what)


def as_direction(values: Iterable[Any], what: str = "a direction") -> Vector:
    return _normalised(as_vector(values, what), what)


def as_quaternion(values: Iterable[Any], what: str = "an orientation") -> Quaternion:
    return _normalised(_finite_numbers(values, 4, what), what)


def _normalised(numbers: tuple[float, ...], what: str) -> Any:
    length = math.hypot(*numbers)
    if length < 1e-9:
        raise InputError(f"{what} must not be all zeros")
    # Values that already have unit length pass unchanged, so that saving and loading is exact.
    return numbers if abs(length - 1) < 1e-12 else tuple(number / length for number in numbers)


def quaternion_to_matrix(quaternion: ArrayLike) -> Array:
    """Unit quaternions (..., 4) as rotation matrices (..., 3, 3)."""
    values = np.asarray(quaternion, dtype=float)
    x, y, z, w = values.tolist() if values.ndim == 1 else values.T
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    return np.array(rows).T.swapaxes(-1, -2)


def matrix_to_quaternion(rotation: ArrayLike) -> Quaternion:
    """The quaternion with w >= 0. Row i below is 4 q_i q; the one with the largest diagonal is best conditioned."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.asarray(rotation, dtype=float).tolist()
    products = [
        [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
        [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
        [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
        [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
    ]
    row = products[max(range(4), key=lambda i: products[i][i])]
    return as_quaternion(math.copysign(1, row[3]) * value for value in row)


def yaw_to_quaternion(yaw: float) -> Quaternion:
    return (0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))


def rigid_transform(translation: ArrayLike, quaternion: ArrayLike) -> Array:
    """The 4x4 matrix that rotates, then translates."""
    matrix = np.eye(4)
    matrix[:3, :3] = quaternion_to_matrix(quaternion)
    matrix[:3, 3] = translation
    return matrix


def transform_points(a_to_b: Array, points: ArrayLike) -> Array:
    return np.asarray(points) @ a_to_b[:3, :3].T + a_to_b[:3, 3]


def levelling_rotation(gravity: ArrayLike) -> Array:
    """The rotation (3x3) into a frame whose z points against `gravity`. The identity where z is already up."""
    up = -np.asarray(gravity, dtype=float)
    up /= np.linalg.norm(up)
    reference = np.array([1.0, 0, 0] if abs(up[0]) < 0.9 else [0, 1.0, 0])
    x = reference - up * (reference @ up)
    x /= np.linalg.norm(x)
    (a, b, c), (p, q, r) = up.tolist(), x.tolist()
    return np.array([(p, q, r), (b * r - c * q, c * p - a * r, a * q - b * p), (a, b, c)])
