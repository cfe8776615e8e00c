"""Another detector's vision_msgs/Detection3DArray as a `Scene`."""

import re
import zlib
from dataclasses import replace
from typing import Any

import numpy as np

from vil3drel.core import limits
from vil3drel.core.box import Box
from vil3drel.core.geometry import DOWN, IDENTITY
from vil3drel.core.scene import Pose, Scene, SceneObject
from vil3drel.inputs.json_file import blaming
from vil3drel.inputs.messages import frame_name, stamp_s
from vil3drel.inputs.moving import moved_scene
from vil3drel.inputs.object_table import plain_name
from vil3drel.inputs.transforms import NoTransform, TransformTree


def scene_from_detections(message: Any, tree: TransformTree | None = None, fixed_frame: str = "") -> Scene:
    """In the fixed frame where TF leads there. Otherwise in the message's own frame, which is taken to be level."""
    limits.OBJECTS.check(len(message.detections), "the detection array")
    stamp = stamp_s(message.header.stamp)
    headers = [message.header, *(detection.header for detection in message.detections[:1])]
    source = next(filter(None, (frame_name(header.frame_id) for header in headers)), "world")
    objects = []
    for index, (number, detection) in enumerate(zip(_ids(message.detections), message.detections, strict=True)):
        with blaming(f"detection {index}"):
            objects.append(SceneObject(number, _box(detection.bbox), _names(detection.results), last_seen=stamp))
    optical = "optical" in source
    scene = Scene(tuple(objects), source, stamp, (0.0, 1.0, 0.0) if optical else DOWN, Pose() if optical else None)
    if tree is None or (target := tree.fixed_frame(source, fixed_frame)) == source:
        return scene
    try:
        return replace(moved_scene(scene, tree.lookup(target, source, stamp, hold=True)), frame_id=target, gravity=DOWN)
    except NoTransform:
        return scene


def _ids(detections: Any) -> list[int]:
    """The detector's own ids where they tell its objects apart, so that they last from message to message."""
    texts = [detection.id.strip() for detection in detections]
    numbers = [int(t) if re.fullmatch(r"[0-9]{1,9}", t) else zlib.crc32(t.encode()) >> 1 for t in texts]
    return numbers if all(texts) and len(set(numbers)) == len(numbers) else list(range(1, len(texts) + 1))


def _box(box: Any) -> Box:
    position, size, turn = box.center.position, box.size, box.center.orientation
    orientation = (turn.x, turn.y, turn.z, turn.w)
    center = (position.x, position.y, position.z)
    return Box(center, (size.x, size.y, size.z), orientation if any(orientation) else IDENTITY)


def _names(results: Any) -> tuple[tuple[str, float], ...]:
    scores: dict[str, float] = {}
    for hypothesis in (result.hypothesis for result in results):
        if name := plain_name(hypothesis.class_id):
            scores[name] = max(scores.get(name, 0.0), float(hypothesis.score) if np.isfinite(hypothesis.score) else 0.0)
    if not any(scores.values()):  # a detector that gives no scores is sure
        scores = dict.fromkeys(scores, 1.0)
    total = max(1.0, sum(scores.values()))
    return tuple(sorted(((name, score / total) for name, score in scores.items()), key=lambda name: -name[1]))
