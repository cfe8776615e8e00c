"""The perception node's services."""

from typing import Any

from std_srvs.srv import Trigger
from vil3drel_msgs import msg
from vil3drel_msgs.srv import GetObject, Store, Teach

from vil3drel.core.errors import InputError
from vil3drel.core.frame import Cloud, Frame
from vil3drel.pipeline.record import request_file, save_reading
from vil3drel.pipeline.stream import SceneStream
from vil3drel.ros import convert
from vil3drel.ros.node import StackNode
from vil3drel.ros.scene_outlet import SceneOutlet
from vil3drel.ros.sensor_messages import cloud_message
from vil3drel.ros.storage import Storage

DEFAULT_MAP = "map"


class MapServices:
    def __init__(self, node: StackNode, stream: SceneStream, outlet: SceneOutlet, storage: Storage) -> None:
        self._stream, self._outlet, self._storage = stream, outlet, storage
        self._asked_about: Frame | Cloud | None = None
        node.listen(msg.Answer, "answer", self._on_answer, depth=1)
        node.serve(GetObject, "get_object", self._get_object)
        node.serve(Teach, "teach", self._teach)
        node.serve(Trigger, "clear_map", self._clear_map)
        node.serve(Store, "save_map", self._save_map)
        node.serve(Store, "load_map", self._load_map)
        node.serve(Store, "save_frame", self._save_frame)

    def _on_answer(self, answer: msg.Answer) -> None:
        if not answer.refused:
            self._asked_about = self._stream.latest

    def _get_object(self, request: Any, response: Any) -> str:
        located, scene = self._stream.locate(request.id), self._stream.scene()
        if located is None or scene is None:
            raise InputError(f"object {request.id} is gone, or never was in the map")
        response.header = convert.header(scene.frame_id, scene.stamp)
        response.object = convert.object_message(located.item)
        response.points = cloud_message(located.points, response.header)
        response.support = [convert.object_message(located.support)] if located.support else []
        return "in view" if located.in_view else f"last seen {scene.stamp - located.item.last_seen:.0f} s ago"

    def _teach(self, request: Any, _: Any) -> str:
        views = self._stream.teach(request.name, None if request.id < 0 else request.id)
        self._outlet.mark_changed()
        return f"{request.name} is known from {views} view{'s' * (views > 1)}"

    def _clear_map(self, *_: Any) -> str:
        self._stream.clear()
        self._outlet.mark_replaced()
        return "the map is empty"

    def _save_map(self, request: Any, response: Any) -> str:
        path = self._storage.path("maps", request.name or DEFAULT_MAP).with_suffix(".json")
        self._stream.save(path)
        response.path = str(path)
        return "saved"

    def _load_map(self, request: Any, response: Any) -> str:
        path = self._storage.path("maps", request.name or DEFAULT_MAP).with_suffix(".json")
        if not path.is_file():
            saved = ", ".join(sorted(file.stem for file in path.parent.glob("[!.]*.json"))) or "none"
            raise InputError(f"there is no map {path.stem!r} in {path.parent}. It has: {saved}")
        self._stream.load(path)
        self._outlet.mark_replaced()
        response.path = str(path)
        return "loaded"

    def _save_frame(self, request: Any, response: Any) -> str:
        """The grounder calls it, to complete a request that it has just saved."""
        folder = self._storage.path("requests", request.name)
        if not request_file(folder) or self._asked_about is None:
            raise InputError(f"no frame was added to {folder}: it is no saved request, or no frame had arrived")
        save_reading(folder, self._asked_about)
        response.path = str(folder)
        return "saved"
