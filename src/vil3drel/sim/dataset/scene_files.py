"""One scene's files as bytes. They depend only on the settings and the scene's index, so any machine can make them."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array, transform_points
from vil3drel.inputs.frame_folder import encode_frame
from vil3drel.sim.dataset.annotations import Boxes, annotate, person, rounded
from vil3drel.sim.dataset.config import DatasetConfig
from vil3drel.sim.dataset.layout import (
    ANNOTATIONS,
    SKELETAL,
    STILL,
    VIDEO,
    corner_points,
    scene_name,
    split_of,
    view_folder,
)
from vil3drel.sim.models.library import Models, tabletop_models
from vil3drel.sim.people.performance import Moment
from vil3drel.sim.renderer import Renderer, Rendering
from vil3drel.sim.settings import VIEWS, Setting
from vil3drel.sim.skeleton import draw_skeleton
from vil3drel.sim.trial import Script, Trial, trial

Files = dict[str, bytes]
JPEG_QUALITY = 95


@cache
def _renderer() -> Renderer:
    return Renderer()


def models_of(config: DatasetConfig) -> Models:
    return _models(config.meshes, config.categories)


@cache
def _models(meshes: Path | None, categories: tuple[str, ...]) -> Models:
    return tabletop_models(meshes, categories)


def dataset_trial(config: DatasetConfig, index: int) -> Trial:
    """The trial that a dataset's scene shows. The avatars take turns."""
    script = Script(avatar=config.avatars[index % len(config.avatars)], cluttered=config.cluttered)
    return trial(config.seed, index, script, models_of(config))


def scene_files(config: DatasetConfig, index: int) -> Files:
    """By their paths within the scene's folder."""
    shown, size = dataset_trial(config, index), (config.width, config.height)
    stills = {setting: shown.at(None, setting) for setting in map(Setting, config.settings)}
    files: Files = {}
    boxes: Boxes = {}
    for setting, moment in stills.items():
        for view in config.views:
            folder, rendering = (
                f"{view_folder(setting, view)}/{STILL}",
                _render(config, index, shown, setting, view, moment),
            )
            boxes[setting, view] = {**rendering.boxes()}
            images = _frame_folder(rendering) if config.depth else {"color.jpg": _jpeg(rendering.frame)}
            images |= {"cloud.ply": _cloud(rendering.frame)} if config.clouds else {}
            files |= {f"{folder}/{name}": data for name, data in images.items()}
            if config.skeleton and shown.indicated(setting):
                files[f"{folder}{SKELETAL}/skeleton.png"] = _png(
                    draw_skeleton(moment.skeleton, shown.shot(view, moment), size)
                )
        if config.video and shown.indicated(setting):
            files |= _video(config, index, shown, setting)
    document = annotate(shown, scene_name(index), split_of(index, config.splits), stills, boxes, size)
    return files | {ANNOTATIONS: _json(document | {"cluttered": config.cluttered})}


def _render(config: DatasetConfig, index: int, shown: Trial, setting: Setting, view: str, moment: Moment) -> Rendering:
    # Each image has noise of its own, so that leaving a view or a setting out changes no other.
    key = (config.seed, index, list(Setting).index(setting), VIEWS.index(view), round(moment.t * 1e4) + 1)
    noise = np.random.default_rng(key) if config.noise else None
    return shown.render(_renderer(), view, moment, (config.width, config.height), noise, config.antialias)


def _video(config: DatasetConfig, index: int, shown: Trial, setting: Setting) -> Files:
    files: Files = {}
    motion = []
    tracks: dict[str, dict[int, list]] = {view: {item.id: [] for item in shown.stage.objects} for view in config.views}
    for number, t in enumerate(np.arange(0, shown.timing.duration_s, 1 / config.video_fps).tolist()):
        moment = shown.at(t, setting)
        motion.append(person(moment) | {"ego_camera_to_world": rounded(moment.ego.camera_to_world)})
        for view in config.views:
            folder, rendering = (
                f"{view_folder(setting, view)}/{VIDEO}",
                _render(config, index, shown, setting, view, moment),
            )
            if config.video_depth:
                files |= {f"{folder}/{number:04d}/{name}": data for name, data in _frame_folder(rendering).items()}
            else:
                files[f"{folder}/{number:04d}.jpg"] = _jpeg(rendering.frame)
            if config.skeleton:
                bones = draw_skeleton(moment.skeleton, shown.shot(view, moment), (config.width, config.height))
                files[f"{folder}{SKELETAL}/{number:04d}.png"] = _png(bones)
            seen = rendering.boxes()
            for id_, track in tracks[view].items():
                track += corner_points(seen.get(id_))
    start, end = np.ceil(shown.timing.ends[2:4] * config.video_fps).astype(int).tolist()
    for view, by_object in tracks.items():
        listed = [{"object_id": id_, "bounding_boxes": track} for id_, track in by_object.items()]
        document = {"keyframes_start": start, "keyframes_end": end, "list_bounding_boxes": listed}
        files[f"{view_folder(setting, view)}/{VIDEO}/bounding_boxes.json"] = _json(document)
    return files | {f"{setting}/motion.json": _json({"fps": config.video_fps, "frames": motion})}


def _frame_folder(rendering: Rendering) -> Files:
    return encode_frame(rendering.frame) | {"instances.png": _png(rendering.instances)}


def _json(document: Any) -> bytes:
    return json.dumps(document, separators=(",", ":")).encode()


def _jpeg(frame: Frame) -> bytes:
    bgr = cv2.cvtColor(np.asarray(frame.color), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1].tobytes()


def _png(image: Array) -> bytes:
    return cv2.imencode(".png", image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes()


def _cloud(frame: Frame) -> bytes:
    import trimesh

    seen = frame.depth_m > 0
    points = transform_points(np.asarray(frame.camera_to_world), frame.camera.unproject(frame.depth_m)[seen])
    return trimesh.PointCloud(points, np.asarray(frame.color)[seen]).export(file_type="ply")
