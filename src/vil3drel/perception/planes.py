"""The large planes of a reading, and the direction of gravity that they imply."""

from dataclasses import dataclass

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.perception.surfels import Surfels, compiled, thinned

# Planes are sought in this many surfels, from this many guesses each, down to this share of the sample.
SAMPLE_SIZE = 2500
GUESSES = 24
MIN_SHARE = 0.012
# Cosine of the angle by which a surfel's normal may differ from its plane's (30 degrees).
SAME_DIRECTION = 0.87
# Cosine and sine of the 12 degrees within which a plane counts as level or as upright.
PARALLEL = 0.978
PERPENDICULAR = 0.2
# A plane that shows which way is up is wider than this in both directions, as a cereal box is not.
MIN_GROUND_WIDTH_M = 0.25
# A plane farther than this from the camera is more likely a wall than the floor.
MAX_CAMERA_HEIGHT_M = 2.2
# A camera that is upright, and looks a little down, in its optical frame.
USUAL_UP = np.array([0.0, -0.94, -0.34])


@dataclass(frozen=True, eq=False)
class Plane:
    """The points p with normal . p = offset. `share` is its part of the reading, `width_m` its lesser extent."""

    normal: Array
    offset: float
    share: float
    width_m: float


def find_planes(surfels: Surfels, most: int, sample_size: int = SAMPLE_SIZE) -> list[Plane]:
    """Largest first, roughly."""
    sample = thinned(np.flatnonzero(surfels.area_m2), sample_size)
    total = len(sample)
    points, normals, noise = surfels.points[sample], surfels.normals[sample], surfels.noise_m[sample]
    planes: list[Plane] = []
    enough = max(10, MIN_SHARE * min(total, SAMPLE_SIZE))
    while len(planes) < most and len(points) > enough:
        normal, offset, inside, spread = _best_plane(points, normals, noise, surfels.facing)
        if inside.sum() < enough:
            break
        planes.append(Plane(normal, offset, inside.sum() / total, float(np.sqrt(12 * max(spread, 0)))))
        points, normals, noise = points[~inside], normals[~inside], noise[~inside]
    return planes


@compiled
def on_plane(
    points: Array, normals: Array, noise: Array, normal: Array, offset: float, cosine: float, facing: bool
) -> Array:
    inside = np.empty(len(points), np.bool_)
    a, b, c = normal[0], normal[1], normal[2]
    for i in range(len(points)):
        distance = points[i, 0] * a + points[i, 1] * b + points[i, 2] * c - offset
        agreement = normals[i, 0] * a + normals[i, 1] * b + normals[i, 2] * c
        inside[i] = (abs(distance) < noise[i]) & ((agreement if facing else abs(agreement)) > cosine)
    return inside


def _best_plane(points: Array, normals: Array, noise: Array, facing: bool) -> tuple[Array, float, Array, float]:
    """The best of some surfels' tangent planes, refitted to its inliers while the tolerance closes in."""
    loose = noise * 2
    normal, inside = _best_guess(points, normals, loose, facing)
    offset = spread = 0.0
    for tolerance in (loose, loose, noise, noise):
        centre, covariance = _moments(points, noise, inside)
        variances, axes = np.linalg.eigh(covariance)
        normal = axes[:, 0] * (1.0 if axes[:, 0] @ normal > 0 else -1.0)
        offset, spread = float(normal @ centre), variances[1]
        inside = on_plane(points, normals, tolerance, normal, offset, SAME_DIRECTION, facing)
    return normal, offset, inside, spread


@compiled
def _best_guess(points: Array, normals: Array, noise: Array, facing: bool) -> tuple[Array, Array]:
    best, inside, normal = -1, np.zeros(len(points), np.bool_), np.zeros(3)
    for guess in range(GUESSES):
        seed = (2 * guess + 1) * len(points) // (2 * GUESSES)
        tangent = normals[seed].astype(np.float64)
        offset = tangent[0] * points[seed, 0] + tangent[1] * points[seed, 1] + tangent[2] * points[seed, 2]
        near = on_plane(points, normals, noise, tangent, offset, SAME_DIRECTION, facing)
        if near.sum() > best:
            best, inside, normal = near.sum(), near, tangent
    return normal, inside


@compiled
def _moments(points: Array, noise: Array, inside: Array) -> tuple[Array, Array]:
    """Mean and covariance, with less weight on noisier points."""
    total, mean, covariance = 1e-9, np.zeros(3), np.zeros((3, 3))
    for i in range(len(points)):
        if inside[i]:
            weight = 1.0 / noise[i]
            total += weight
            for j in range(3):
                mean[j] += weight * points[i, j]
                for k in range(3):
                    covariance[j, k] += weight * points[i, j] * points[i, k]
    for j in range(3):
        for k in range(3):
            covariance[j, k] = (covariance[j, k] - mean[j] * mean[k] / total) / total
    return mean / total, covariance


def up_in_camera(planes: list[Plane]) -> Array:
    """The normal of the plane that is most like a floor or a table, or else the usual up, set along the walls."""
    up, best = USUAL_UP, 0.0
    walls = [plane for plane in planes if plane.width_m > MIN_GROUND_WIDTH_M]
    for plane in walls:
        agreement = np.array([plane.normal @ other.normal for other in planes])
        shares = np.array([other.share for other in planes])
        level, upright = shares[agreement > PARALLEL].sum(), shares[abs(agreement) < PERPENDICULAR].sum()
        score = np.sqrt(level) * (level + upright) * _attitude_prior(plane)
        if score > best * 1.001:  # parallel planes tie, and the first is the largest
            up, best = plane.normal, score
    if best > 0.03:
        return up
    up = USUAL_UP
    for wall in walls[:2]:
        if abs(wall.normal @ up) < 0.7:
            up = up - wall.normal * (wall.normal @ up)
    return up / np.linalg.norm(up)


def _attitude_prior(ground: Plane) -> float:
    """Cameras are mostly upright, sometimes look straight down, and now and then are mounted rolled over."""
    usual = np.interp(ground.normal @ USUAL_UP, [0.0, 0.3, 0.7], [0.15, 0.25, 1.0])
    return float(usual * (1.0 if abs(ground.offset) < MAX_CAMERA_HEIGHT_M else 0.15))
