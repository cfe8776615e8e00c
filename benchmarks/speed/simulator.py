"""The simulator: whole scenes written to disk, and one view against ray casting the same triangles."""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.speed.harness import Row, median_ms
from vil3drel.core.geometry import transform_points
from vil3drel.sim.dataset.config import DatasetConfig
from vil3drel.sim.dataset.scene_files import dataset_trial
from vil3drel.sim.dataset.writer import write_dataset
from vil3drel.sim.people.performance import Moment
from vil3drel.sim.renderer import Renderer
from vil3drel.sim.settings import VIEWS
from vil3drel.sim.stage import PERSON_ID, Item
from vil3drel.sim.trial import Trial

CONFIG, WORKERS, SIZE = DatasetConfig(scenes=40, seed=9), 2, (720, 480)


def rows() -> list[Row]:
    trials = [dataset_trial(CONFIG, index) for index in range(CONFIG.scenes)]  # which converts the models, once ever
    with TemporaryDirectory() as folder:
        start, before = time.perf_counter(), os.times()
        write_dataset(CONFIG, Path(folder), WORKERS)
        wall_s, cpu_s = time.perf_counter() - start, sum(os.times()[:4]) - sum(before[:4])
    renderer, shown = Renderer(), trials[0]

    def rasterise(step: int) -> None:
        moment = shown.at(0.2 * step)
        for view in VIEWS:
            shown.render(renderer, view, moment, SIZE)

    ours = median_ms(rasterise, 12, clock=time.process_time)
    theirs = median_ms(lambda step: _ray_cast(shown, shown.at(0.2 * step)), 6, 1, time.process_time)
    scenes = "simulate: 21 RGB-D stills a scene at 720x480, start-up included"
    return [
        Row(f"{scenes}, {WORKERS} workers", 60 * CONFIG.scenes / wall_s, "scenes/min", higher_is_better=True),
        Row(scenes, CONFIG.scenes / cpu_s, "scenes/CPU-s", higher_is_better=True),
        Row("simulate: three views of a new pose", ours, "CPU-ms", theirs, "Open3D ray casting, with no shading"),
    ]


def _ray_cast(shown: Trial, moment: Moment) -> None:
    """Depth, ids and shadow rays. Colouring the hits would cost it more."""
    import open3d as o3d

    stage, scene = shown.stage, o3d.t.geometry.RaycastingScene(1)
    for item in (*stage.items, Item(0, "", stage.shell), Item(PERSON_ID, "", moment.mesh)):
        for part in item.mesh.parts:
            points = transform_points(item.to_world, part.vertices[:, :3]).astype(np.float32)
            scene.add_triangles(o3d.core.Tensor(points), o3d.core.Tensor(part.faces.astype(np.uint32)))
    for view in VIEWS:
        shot = shown.shot(view, moment)
        rays = np.empty((SIZE[1], SIZE[0], 6), np.float32)
        rays[..., :3] = shot.position
        rays[..., 3:] = shot.camera(SIZE).unproject(np.ones(SIZE[::-1])) @ shot.camera_to_world[:3, :3].T
        depth = scene.cast_rays(o3d.core.Tensor(rays), 1)["t_hit"].numpy()
        rays[..., :3] += rays[..., 3:] * depth.clip(0, 30)[..., None]
        rays[..., 3:] = np.float32(stage.lights[0].position) - rays[..., :3]
        scene.test_occlusions(o3d.core.Tensor(rays), 0.01, 1.0, 1)
