"""The one place where Unity's axes (left-handed: x right, y up, z forward) meet ROS's (x forward, y left, z up)."""

import numpy as np
from numpy.typing import ArrayLike

from vil3drel.core.box import Box
from vil3drel.core.geometry import (
    Array,
    Quaternion,
    Vector,
    as_quaternion,
    as_vector,
    matrix_to_quaternion,
    quaternion_to_matrix,
)

_UNITY_TO_ROS = np.array([[0.0, 0, 1], [-1, 0, 0], [0, 1, 0]])
# A Unity camera looks along its z like an optical frame, but its y points up.
_FLIP_Y = np.diag([1.0, -1, 1])


def point_from_unity(point: ArrayLike) -> Vector:
    return as_vector(_UNITY_TO_ROS @ point)


def point_to_unity(point: ArrayLike) -> Vector:
    return as_vector(_UNITY_TO_ROS.T @ point)


def box_from_unity(center: Vector, size: Vector, rotation: Quaternion) -> Box:
    """The box's own axes are converted too, so a box that stands upright in Unity has its z up."""
    return _change_axes(Box(center, size, rotation), _UNITY_TO_ROS)


def box_to_unity(box: Box) -> tuple[Vector, Vector, Quaternion]:
    turned = _change_axes(box, _UNITY_TO_ROS.T)
    return turned.center, turned.size, turned.orientation


def _change_axes(box: Box, change: Array) -> Box:
    rotation = matrix_to_quaternion(change @ box.rotation @ change.T)
    return Box(as_vector(change @ box.center), as_vector(abs(change) @ box.size), rotation)


def camera_from_unity(position: Vector, rotation: Quaternion) -> Array:
    """A Unity camera's transform as the 4x4 matrix from its optical frame to the z-up world."""
    camera_to_world = np.eye(4)
    camera_to_world[:3, :3] = _UNITY_TO_ROS @ quaternion_to_matrix(as_quaternion(rotation)) @ _FLIP_Y
    camera_to_world[:3, 3] = point_from_unity(position)
    return camera_to_world


def camera_to_unity(camera_to_world: Array) -> tuple[Vector, Quaternion]:
    rotation = _UNITY_TO_ROS.T @ camera_to_world[:3, :3] @ _FLIP_Y
    return point_to_unity(camera_to_world[:3, 3]), matrix_to_quaternion(rotation)
