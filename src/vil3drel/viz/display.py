"""What the browser view shows, with z up and the origin among the objects, since the page computes in 32 bits."""

import threading
from collections.abc import Mapping
from typing import Any

import numpy as np

from vil3drel.core.answer import Answer
from vil3drel.core.box import EDGES
from vil3drel.core.frame import Cloud, Frame
from vil3drel.core.geometry import Array, levelling_rotation, transform_points
from vil3drel.core.scene import Scene
from vil3drel.viz.picture import UNBOXED

# The page draws them without a GPU, and this many still turn smoothly.
MAX_POINTS = 160_000
# An object counts as attended to from this share of the largest weight.
ATTENDED_SHARE = 0.25
MAX_ATTENDED = 5
GREY = 150


class Display:
    """Safe to use from several threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._scene, self._problem = Scene(frame_id=""), "Waiting for the first scene."
        self._to_page: Array | None = None
        self._points, self._colours = np.empty((0, 3)), np.empty((0, 3), np.uint8)
        self._cloud_version = 0
        self._answer: dict[str, Any] | None = None

    def show_scene(self, scene: Scene, problem: str = "") -> None:
        with self._lock:
            if scene.objects and (self._to_page is None or scene.frame_id != self._scene.frame_id):
                self._to_page = np.eye(4)
                level = self._to_page[:3, :3] = levelling_rotation(scene.gravity)
                self._to_page[:3, 3] = -level @ np.median([item.box.center for item in scene.objects], axis=0)
                self._cloud_version += 1
            self._scene, self._problem = scene, problem

    def show_reading(self, reading: Frame | Cloud) -> None:
        """It must be in the scene's frame, or have its pose in that frame."""
        if isinstance(reading, Frame):
            seen, pose = reading.depth_m > 0, reading.camera_to_world
            points = reading.camera.unproject(reading.depth_m)[seen]
            colours = None if reading.color is None else reading.color[seen]
        else:
            points, colours, pose = reading.points, reading.colors, reading.sensor_to_world
        kept = slice(None, None, len(points) // MAX_POINTS + 1)
        with self._lock:
            self._points = points[kept] if pose is None else transform_points(pose, points[kept])
            self._colours = np.full(self._points.shape, GREY, np.uint8) if colours is None else colours[kept]
            self._cloud_version += 1

    def show_answer(self, answer: Answer, attention: Mapping[int, float]) -> None:
        """`attention` is the network's, by object id."""
        ranked = sorted(attention.items(), key=lambda pair: -pair[1])[:MAX_ATTENDED]
        attended = [(id_, weight) for id_, weight in ranked if weight > ATTENDED_SHARE * ranked[0][1]]
        with self._lock:
            labels = {item.id: item.label for item in self._scene.objects}
            rows = [{"id": id_, "label": labels[id_], "score": weight} for id_, weight in attended if id_ in labels]
            self._answer = {**answer.to_dict(), "attended": rows}

    def state(self) -> dict[str, Any]:
        with self._lock:
            scene, observer = self._scene, self._scene.observer
            return {
                "frame_id": scene.frame_id,
                "problem": self._problem,
                "observer": observer and self._on_page(observer.position).tolist(),
                "edges": EDGES,
                "objects": [
                    {
                        "id": item.id,
                        "label": item.label,
                        "faint": item.label in UNBOXED,
                        "corners": self._on_page(item.box.corners()).round(4).tolist(),
                    }
                    for item in scene.objects
                ],
                "cloud_version": self._cloud_version,
                "answer": self._answer,
            }

    def cloud(self) -> bytes:
        """Sixteen bytes a point: x, y and z as float32, then red, green, blue and alpha."""
        with self._lock:
            rgba = np.pad(self._colours.astype(np.uint8), ((0, 0), (0, 1)), constant_values=255)
            return np.hstack([self._on_page(self._points).astype("<f4", order="C").view(np.uint8), rgba]).tobytes()

    def _on_page(self, points: Any) -> Array:
        return transform_points(np.eye(4) if self._to_page is None else self._to_page, points)
