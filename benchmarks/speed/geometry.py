"""The geometry of one 640x480 frame, against a voxel grid, a RANSAC plane and DBSCAN in Open3D."""

import os
import time
from pathlib import Path

import numpy as np
import open3d

from benchmarks.speed.harness import Row, median_ms
from vil3drel.core.frame import Frame
from vil3drel.inputs.frame_folder import read_frame
from vil3drel.perception.perceiver import Perceiver

VOXEL_M = 0.005
PLANE_M = 0.01
CLUSTER_M = 0.015


def _frames() -> tuple[str, list[Frame]]:
    if folders := sorted(Path(os.environ.get("VIL3DREL_DATA", "data")).glob("frames/osd/test*")):
        return "OSD", [read_frame(folder) for folder in folders]
    from vil3drel.sim.renderer import Renderer
    from vil3drel.sim.tabletop import tabletop

    renderer, rng = Renderer(), np.random.default_rng(0)
    tables = [tabletop(seed) for seed in range(6)]
    return "simulated", [renderer.render(t.stage, t.near, size=(640, 480), noise=rng).frame for t in tables]


def _open3d(frame: Frame) -> object:
    lens = frame.camera
    intrinsics = open3d.camera.PinholeCameraIntrinsic(lens.width, lens.height, lens.fx, lens.fy, lens.cx, lens.cy)
    depth = open3d.geometry.Image(frame.depth_m)
    cloud = open3d.geometry.PointCloud.create_from_depth_image(depth, intrinsics, depth_scale=1)
    cloud = cloud.voxel_down_sample(VOXEL_M)
    _, plane = cloud.segment_plane(PLANE_M, ransac_n=3, num_iterations=100)
    return cloud.select_by_index(plane, invert=True).cluster_dbscan(CLUSTER_M, min_points=10)


def rows() -> list[Row]:
    source, frames = _frames()
    perceiver = Perceiver()

    def cpu_ms(call) -> float:
        return median_ms(lambda i: call(frames[i % len(frames)]), len(frames), clock=time.process_time)

    path = f"Geometry of one 640x480 frame ({source}), with boxes and colours"
    return [Row(path, cpu_ms(perceiver.segment), "CPU-ms", cpu_ms(_open3d), "Open3D voxel grid, plane and DBSCAN")]
