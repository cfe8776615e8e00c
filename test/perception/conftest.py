import numpy as np
import pytest

from vil3drel.core.frame import Camera, Frame
from vil3drel.perception.config import PerceptionConfig
from vil3drel.perception.perceiver import Perceiver

TABLE_TOP = ("box", (0, 0, 0.73), (1.2, 0.8, 0.04), (170, 130, 90))
FLOOR = ("box", (0, 0, -0.05), (9, 9, 0.1), (90, 90, 90))


def _hit(shape, centre, size, eye, rays):
    """The distance along each ray to an axis-aligned box, an upright cylinder, or a cup open at the top."""
    origin, half = eye - centre, np.divide(size, 2)
    ends = np.stack([(-half - origin) / rays, (half - origin) / rays])
    enter, leave = ends.min(0), ends.max(0)
    if shape == "box":
        near, far = enter.max(-1), leave.min(-1)
    else:
        a, b = np.square(rays[..., :2]).sum(-1), rays[..., :2] @ origin[:2]
        root = np.sqrt(b * b - a * (origin[:2] @ origin[:2] - half[0] ** 2))
        near, far = np.maximum((-b - root) / a, enter[..., 2]), np.minimum((-b + root) / a, leave[..., 2])
    found = (near < far) & (near > 0)
    return np.where(found, np.where(near == enter[..., 2], far, near) if shape == "cup" else near, np.inf)


@pytest.fixture(scope="session")
def cast():
    """Ray casts (shape, centre, size, rgb) solids on a table whose top is at 0.75 m. Returns the frame and true ids."""

    def cast(solids, eye=(0.1, -0.8, 1.35), roll=0.0, posed=True, light=(1, 1, 1), size=(640, 480)):
        camera = Camera(0.85 * size[0], 0.85 * size[0], size[0] / 2 - 0.5, size[1] / 2 - 0.5, *size)
        forward = np.subtract((0, 0, 0.78), eye) / np.linalg.norm(np.subtract((0, 0, 0.78), eye))
        right = np.cross(forward, (0, 0, 1)) / np.linalg.norm(forward[:2])
        right = np.cos(roll) * right + np.sin(roll) * np.cross(forward, right)
        pose = np.eye(4)
        pose[:3] = np.column_stack([right, np.cross(forward, right), forward, eye])
        rays = camera.unproject(np.ones(size[::-1], np.float32)) @ pose[:3, :3].T
        everything = [FLOOR, TABLE_TOP, *solids]
        with np.errstate(divide="ignore", invalid="ignore"):
            depths = np.stack([_hit(*solid[:3], np.array(eye), rays) for solid in everything])
        ids, depth = depths.argmin(0), np.nan_to_num(depths.min(0), posinf=0)
        depth = np.where(depth > 0, depth + np.random.default_rng(0).normal(0, 0.0008, depth.shape), 0)
        colour = (np.array([solid[3] for solid in everything])[ids] * light).clip(0, 255).astype(np.uint8)
        return Frame(depth.astype(np.float32), colour, camera, pose if posed else None, "world"), ids

    return cast


@pytest.fixture(scope="session")
def geometer(tmp_path_factory):
    """A perceiver with no networks."""
    taught = str(tmp_path_factory.mktemp("taught") / "taught.json")
    return Perceiver(PerceptionConfig(namer="none", segmenter="none", taught=taught))
