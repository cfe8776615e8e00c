"""What rviz shows: the labelled objects, the target and the reply, and people's rays."""

from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from vil3drel.core.answer import Answer
from vil3drel.core.box import EDGES, Box
from vil3drel.core.cues import Cues
from vil3drel.core.geometry import Array
from vil3drel.core.scene import Scene
from vil3drel.grounding.rays import cue_rays
from vil3drel.ros import convert

COLOURS = {
    "objects": (0.55, 0.7, 0.9),
    "labels": (1.0, 1.0, 1.0),
    "target": (0.1, 0.9, 0.3),
    "reply": (1.0, 0.85, 0.2),
    "pointing": (1.0, 0.45, 0.1),
    "gaze": (0.7, 0.45, 1.0),
}
# A marker that is not sent again disappears, so that nothing outlives its object or its node.
SCENE_LIFETIME_S, RAY_LIFETIME_S, ANSWER_LIFETIME_S = 2, 1, 20
LABEL_HEIGHT_M, REPLY_HEIGHT_M = 0.035, 0.07


def scene_markers(scene: Scene) -> MarkerArray:
    if not scene.objects:
        return MarkerArray()
    edges = np.concatenate([_edges(item.box) for item in scene.objects])
    markers = [_lines(scene.frame_id, "objects", 0, edges, 0.003, SCENE_LIFETIME_S)]
    for index, item in enumerate(scene.objects):
        place = _above(item.box, scene, LABEL_HEIGHT_M)
        text = f"{item.label} {item.id}"
        markers.append(_text(scene.frame_id, "labels", index, text, place, LABEL_HEIGHT_M, SCENE_LIFETIME_S))
    return MarkerArray(markers=markers)


def answer_markers(answer: Answer, scene: Scene) -> MarkerArray:
    """They replace those of the answer before."""
    if answer.target:
        target = _lines(scene.frame_id, "target", 0, _edges(answer.target.box), 0.008, ANSWER_LIFETIME_S)
    else:
        target = _marker(scene.frame_id, "target", 0, ANSWER_LIFETIME_S, action=Marker.DELETE)
    nearby = answer.target or next(iter(answer.candidates), None)
    place = _above(nearby.box, scene, 3 * REPLY_HEIGHT_M) if nearby else np.zeros(3)
    reply = _text(scene.frame_id, "reply", 0, answer.reply, place, REPLY_HEIGHT_M, ANSWER_LIFETIME_S)
    return MarkerArray(markers=[target, reply])


def ray_markers(cues: Cues, frame_id: str) -> MarkerArray:
    index = hash(cues.person) % 2**31
    rays = [_lines(frame_id, kind, index, np.array(ends), 0.006, RAY_LIFETIME_S) for kind, *ends in cue_rays(cues)]
    return MarkerArray(markers=rays)


def _edges(box: Box) -> Array:
    return box.corners()[np.ravel(EDGES)]


def _above(box: Box, scene: Scene, clearance_m: float) -> Array:
    up = -np.array(scene.gravity)
    return box.center + up * (((box.corners() - box.center) @ up).max() + clearance_m)


def _lines(frame_id: str, kind: str, index: int, ends: Array, width_m: float, lifetime_s: int) -> Marker:
    marker = _marker(frame_id, kind, index, lifetime_s, type=Marker.LINE_LIST)
    # rviz holds points as 32-bit floats, so they are given from a nearby origin.
    marker.pose.position, marker.points = convert.point(ends[0]), [convert.point(end) for end in ends - ends[0]]
    marker.scale.x = width_m
    return marker


def _text(frame_id: str, kind: str, index: int, text: str, place: Array, height_m: float, lifetime_s: int) -> Marker:
    marker = _marker(frame_id, kind, index, lifetime_s, type=Marker.TEXT_VIEW_FACING, text=text)
    marker.pose.position, marker.scale.z = convert.point(place), height_m
    return marker


def _marker(frame_id: str, kind: str, index: int, lifetime_s: int, **fields: Any) -> Marker:
    red, green, blue = COLOURS[kind]
    return Marker(
        header=convert.header(frame_id, 0),  # rviz takes the newest transform for a zero stamp
        ns=kind,
        id=index,
        color=ColorRGBA(r=red, g=green, b=blue, a=1.0),
        lifetime=Duration(sec=lifetime_s),
        **fields,
    )
