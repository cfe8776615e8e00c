"""The core types as ROS messages, and back.

rclpy sends an int or a NumPy scalar in a float field as garbage, so every number passes through `float` here.
"""

import math
from collections.abc import Iterable
from typing import Any

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion, TransformStamped, Vector3
from std_msgs.msg import Header
from vil3drel_msgs import msg
from vision_msgs.msg import Detection3D, Detection3DArray, ObjectHypothesisWithPose

from vil3drel.core import limits, scene
from vil3drel.core.answer import Answer, Candidate, Status
from vil3drel.core.box import Box
from vil3drel.core.cues import Cues
from vil3drel.core.errors import InputError
from vil3drel.core.geometry import DOWN, IDENTITY, Vector, as_vector
from vil3drel.inputs.messages import frame_name, stamp_s
from vil3drel.inputs.object_table import plain_name


def time_message(seconds: float) -> Time:
    return _stamp(Time(), seconds)


def _stamp(message: Time, seconds: float) -> Time:
    message.sec = whole = math.floor(seconds)
    message.nanosec = min(round((seconds - whole) * 1e9), 999_999_999)
    return message


def header(frame_id: str, seconds: float) -> Header:
    message = Header(frame_id=frame_id)
    _stamp(message.stamp, seconds)
    return message


def point(values: Iterable[float], kind: type = Point) -> Any:
    x, y, z = map(float, values)
    return kind(x=x, y=y, z=z)


def pose(position: Iterable[float], orientation: Iterable[float]) -> Pose:
    return _place(Pose(), position, orientation)


def _place(message: Pose, position: Iterable[float], orientation: Iterable[float]) -> Pose:
    """rclpy makes every nested message even when it is given one, so filling those in takes half the time."""
    at, turn = message.position, message.orientation
    at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w = map(float, (*position, *orientation))
    return message


def transform(
    parent: str, child: str, seconds: float, position: Iterable[float], orientation: Iterable[float] = IDENTITY
) -> TransformStamped:
    """The place of `child` in `parent`."""
    message = TransformStamped(header=header(parent, seconds), child_frame_id=child)
    message.transform.translation = point(position, Vector3)
    message.transform.rotation = pose(position, orientation).orientation
    return message


def xyz(message: Any) -> Vector:
    return (message.x, message.y, message.z)


def _xyzw(message: Quaternion) -> tuple[float, float, float, float]:
    return (message.x, message.y, message.z, message.w)


def _located(message: Any, item: scene.SceneObject | Candidate) -> Any:
    """With the item's id, box and time."""
    _place(message.pose, item.box.center, item.box.orientation)
    message.size.x, message.size.y, message.size.z = map(float, item.box.size)
    _stamp(message.last_seen, item.last_seen)
    message.id = int(item.id)
    return message


def _box(message: Any) -> Box:
    return Box(xyz(message.pose.position), xyz(message.size), _xyzw(message.pose.orientation))


def object_message(item: scene.SceneObject) -> msg.SceneObject:
    message = msg.SceneObject(
        names=[name for name, _ in item.names],
        name_probabilities=[float(probability) for _, probability in item.names],
        colours=[float(number) for rgb, share in item.colours for number in (*rgb, share)],
    )
    return _located(message, item)


def object_from(message: msg.SceneObject) -> scene.SceneObject:
    names, colours = message.names, message.colours
    probabilities = list(message.name_probabilities) or [1 / len(names) for _ in names]
    if len(probabilities) != len(names) or not all(0 <= probability <= 1 for probability in probabilities):
        raise InputError(f"object {message.id} needs one probability from 0 to 1 for each name")
    if len(colours) % 4 or not all(0 <= number <= 255 for number in colours):
        raise InputError(f"object {message.id} needs four numbers from 0 to 255 for each colour")
    return scene.SceneObject(
        message.id,
        _box(message),
        tuple(sorted(zip(map(plain_name, names), probabilities, strict=True), key=lambda pair: -pair[1])),
        tuple((as_vector(colours[i : i + 3]), colours[i + 3]) for i in range(0, len(colours), 4)),
        stamp_s(message.last_seen),
    )


def scene_message(source: scene.Scene) -> msg.Scene:
    return msg.Scene(
        header=header(source.frame_id, source.stamp),
        objects=[object_message(item) for item in source.objects],
        gravity=point(source.gravity, Vector3),
        observer=[pose(source.observer.position, source.observer.orientation)] if source.observer else [],
    )


def scene_from(message: msg.Scene) -> scene.Scene:
    limits.OBJECTS.check(len(message.objects), "the scene")
    observers = [scene.Pose(xyz(entry.position), _xyzw(entry.orientation)) for entry in message.observer]
    return scene.Scene(
        tuple(map(object_from, message.objects)),
        frame_name(message.header.frame_id),
        stamp_s(message.header.stamp),
        xyz(message.gravity) if any(xyz(message.gravity)) else DOWN,
        observers[0] if observers else None,
    )


def cues_message(cues: Cues, frame_id: str) -> msg.Cues:
    return msg.Cues(
        header=header(frame_id, cues.stamp),
        person=cues.person,
        head=point(cues.head),
        pointing=cues.fingertip is not None,
        fingertip=point(cues.fingertip or (0, 0, 0)),
        gaze=point(cues.gaze or (0, 0, 0), Vector3),
    )


def cues_from(message: msg.Cues) -> Cues:
    fingertip = xyz(message.fingertip) if message.pointing else None
    gaze = xyz(message.gaze) if any(xyz(message.gaze)) else None
    return Cues(xyz(message.head), fingertip, gaze, stamp_s(message.header.stamp), message.person)


def answer_message(answer: Answer) -> msg.Answer:
    items = {id(item): item for item in (answer.target, *answer.candidates) if item}
    made = {key: _located(msg.Candidate(label=c.label, score=float(c.score)), c) for key, c in items.items()}
    return msg.Answer(
        header=header(answer.frame_id, answer.stamp),
        sentence=answer.sentence,
        status=answer.status.value,
        reply=answer.reply,
        target=[made[id(answer.target)]] if answer.target else [],
        candidates=[made[id(item)] for item in answer.candidates],
        elapsed_s=float(answer.elapsed_s),
    )


def answer_from(message: msg.Answer) -> Answer:
    def candidate(item: msg.Candidate) -> Candidate:
        return Candidate(item.id, item.label, item.score, _box(item), stamp_s(item.last_seen))

    return Answer(
        message.sentence,
        Status(message.status),
        message.reply,
        message.header.frame_id,
        candidate(message.target[0]) if message.target else None,
        tuple(map(candidate, message.candidates)),
        stamp_s(message.header.stamp),
        message.elapsed_s,
    )


def target_message(answer: msg.Answer) -> Detection3DArray:
    """One detection on `ok`, and otherwise none."""
    detections = []
    for target in answer.target:
        result = ObjectHypothesisWithPose()
        result.hypothesis.class_id, result.hypothesis.score, result.pose.pose = target.label, target.score, target.pose
        detections.append(Detection3D(header=answer.header, id=str(target.id), results=[result]))
        detections[-1].bbox.center, detections[-1].bbox.size = target.pose, target.size
    return Detection3DArray(header=answer.header, detections=detections)
