"""The pixels that belong to a person, so that a map can leave them out."""

import cv2
import numpy as np

from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array
from vil3drel.perception.surfels import components, surfels_of_frame

# A body is taken to be what hangs together with its core, out to a seated person's feet or a swinging arm.
CORE_RADIUS_M = 0.17
BODY_RADIUS_M = 0.75
# What is further behind the spine than this is a wall or a backrest.
BACK_M = 0.22
HEIGHT_M = (-1.95, 0.5)
# Level surface of more than this area at one height is a floor, a table or a seat, which joins everything on it.
SUPPORT_AREA_M2 = 0.09
LEVEL_COSINE = 0.8
BAND_M = 0.04
ARM_RADIUS_M = 0.13


def silhouette(frame: Frame, origin: Array, axes: Array, chest: Array, fingertip: Array | None) -> Array:
    """`origin` is the head's middle in the optical frame; `chest` and `fingertip` are from there, along `axes`."""
    surfels = surfels_of_frame(frame, origin[2] + 2.0)
    rotation = axes.T.astype(np.float32)
    points = (surfels.points - origin.astype(np.float32)) @ rotation
    spine = chest[:2] + np.array([0.0, 0.08])
    out, z = np.hypot(points[:, 0] - spine[0], points[:, 1] - spine[1]), points[:, 2]
    near = (surfels.area_m2 > 0) & (z > HEIGHT_M[0]) & (z < HEIGHT_M[1]) & (out < BODY_RADIUS_M + 0.3)

    level = np.flatnonzero(near & (surfels.normals @ rotation[:, 2] > LEVEL_COSINE) & (z < chest[2]))
    bands = ((z[level] - HEIGHT_M[0]) / BAND_M).astype(int)
    areas = np.convolve(np.bincount(bands, surfels.area_m2[level], minlength=3), np.ones(3), "same")
    body = near & (out < BODY_RADIUS_M) & (points[:, 1] < max(spine[1], 0.0) + BACK_M)
    body[level[areas[bands] > SUPPORT_AREA_M2]] = False

    labels = components(surfels.neighbours, body.astype(np.int32))
    core = body & (z < 0.1) & ((out < CORE_RADIUS_M) | (np.einsum("ij,ij->i", points, points) < CORE_RADIUS_M**2))
    mask = np.isin(labels, np.unique(labels[core]))
    if fingertip is not None:
        candidates = np.flatnonzero(near)
        start = np.array([*spine, chest[2] + 0.15])
        along = ((points[candidates] - start) @ (fingertip - start) / np.sum((fingertip - start) ** 2)).clip(0, 0.92)
        away = np.linalg.norm(points[candidates] - start - along[:, None] * (fingertip - start), axis=1)
        mask[candidates[away < ARM_RADIUS_M]] = True
    # One more pixel all round takes in the smeared edge.
    grid = cv2.dilate(mask.reshape(surfels.shape).astype(np.uint8), np.ones((3, 3), np.uint8))
    height, width = frame.depth_m.shape
    return grid.repeat(surfels.stride, 0).repeat(surfels.stride, 1)[:height, :width] > 0
