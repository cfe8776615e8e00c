"""Cues from the TF frames of ROS4HRI (REP 155)."""

import re
from collections.abc import Mapping

import numpy as np

from vil3drel.core.cues import Cues
from vil3drel.core.geometry import Array, as_vector
from vil3drel.perception.people.posture import is_pointing

# Robots have heads and wrists too, in frames such as head_pan_link.
_FRAME = re.compile(r"/?(gaze|head|[lr]_(?:shoulder|elbow|wrist))_(?!\w*(?:link|frame|joint|camera))(\w+)")
# The skeleton ends at the wrist; an adult's outstretched index finger ends this far beyond it.
HAND_M = 0.18
# A face belongs to the body whose head is this near. Two people's heads are hardly ever nearer.
SAME_HEAD_M = 0.3


def is_person_frame(name: str) -> bool:
    return _FRAME.fullmatch(name) is not None


def cues_from_frames(
    poses: Mapping[str, Array], stamp: float, matches: Mapping[str, str] | None = None, up: Array | None = None
) -> list[Cues]:
    """One `Cues` a person, from the poses (4x4, into the scene's frame) of their frames, by name.

    Faces and bodies have ids of their own. `matches` maps a face's id to its body's; others are matched by distance.
    `up` is the scene's upward direction, z by default.
    """
    gazes: dict[str, Array] = {}
    bodies: dict[str, dict[str, Array]] = {}
    for name, pose in poses.items():
        if (found := _FRAME.fullmatch(name)) and np.isfinite(pose).all():
            part, owner = found.groups()
            if part == "gaze":
                gazes[owner] = pose
            else:
                bodies.setdefault(owner, {})[part] = pose[:3, 3]

    faces = _faces_of_bodies(gazes, bodies, matches or {})
    people = []
    for body, joints in bodies.items():
        gaze = gazes.pop(faces[body]) if body in faces else None
        head = joints.get("head") if gaze is None else gaze[:3, 3]
        if head is not None and (gaze is not None or len(joints) > 1):
            tip = _fingertip(head, joints, np.array([0.0, 0, 1]) if up is None else up)
            direction = None if gaze is None else as_vector(gaze[:3, 2])
            people.append(Cues(as_vector(head), None if tip is None else as_vector(tip), direction, stamp, body))
    people += [Cues(as_vector(pose[:3, 3]), None, as_vector(pose[:3, 2]), stamp, face) for face, pose in gazes.items()]
    return people


def _faces_of_bodies(
    gazes: dict[str, Array], bodies: dict[str, dict[str, Array]], matches: Mapping[str, str]
) -> dict[str, str]:
    faces = {body: face for face, body in matches.items() if face in gazes and body in bodies}
    pairs = [
        (float(np.linalg.norm(joints["head"] - pose[:3, 3])) if "head" in joints else SAME_HEAD_M, body, face)
        for body, joints in bodies.items()
        for face, pose in gazes.items()
        if "head" in joints or face == body
    ]
    for distance, body, face in sorted(pairs):
        if distance <= SAME_HEAD_M and body not in faces and face not in faces.values() and face not in matches:
            faces[body] = face
    return faces


def _fingertip(head: Array, joints: dict[str, Array], up: Array) -> Array | None:
    """Of the arms that point, the one that reaches further out."""
    tips = []
    for side in "lr":
        wrist, elbow, shoulder = (joints.get(f"{side}_{joint}") for joint in ("wrist", "elbow", "shoulder"))
        if wrist is None:
            continue
        forearm = wrist - next(joint for joint in (elbow, shoulder, head) if joint is not None)
        tip = wrist + HAND_M * forearm / max(np.linalg.norm(forearm), 1e-6)
        if is_pointing(head, tip, up, shoulder, elbow):
            tips.append(tip)
    return max(tips, key=lambda tip: float(np.linalg.norm(np.cross(tip - head, up))), default=None)
