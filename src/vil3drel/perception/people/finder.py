"""The people in one frame, and the same people from frame to frame."""

import math
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from vil3drel.core.cues import Cues
from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array, as_vector, transform_points
from vil3drel.perception.people.arms import find_fingertip
from vil3drel.perception.people.body import find_chest, head_centre, is_head
from vil3drel.perception.people.facing import facing_network, head_direction
from vil3drel.perception.people.heads import FARTHEST_M, head_candidates
from vil3drel.perception.people.patch import patch_around, person_axes
from vil3drel.perception.people.posture import MAX_REACH_M
from vil3drel.perception.people.silhouette import silhouette
from vil3drel.perception.planes import find_planes, up_in_camera
from vil3drel.perception.surfels import surfels_of_frame

MAX_CANDIDATES = 8
# Two heads are never nearer than this.
SAME_HEAD_M = 0.28
# A head that shows its face has at least this share of skin colour.
MIN_FACE_SKIN = 0.1
# The eyes are this far in front of the middle of the head with its hair, and this far below it.
EYES_AHEAD_M = 0.06
EYES_BELOW_M = 0.02
# A head that has moved less than this between sightings, no more than this long apart, is the same person's.
MAX_STEP_M = 0.5
MAX_GAP_S = 2.0


@dataclass(frozen=True, eq=False)
class Person:
    """`cues` are in the frame that the reading's `frame_id` names."""

    cues: Cues
    outline: Callable[[], Array] = field(repr=False)

    @cached_property
    def mask(self) -> Array:
        """Their pixels, (height, width). It costs more than the cues, and so is made when asked for."""
        return self.outline()


def find_people(frame: Frame, gravity: ArrayLike | None = None, known: Sequence[Cues] = ()) -> list[Person]:
    """`gravity` is in the optical frame. Without it, it comes from the frame's pose, or else from its planes.

    In a colour image a person must show some of their face, unless they are where one of the `known` just was.
    """
    if gravity is not None:
        up = -np.asarray(gravity, dtype=float) / np.linalg.norm(gravity)
    elif frame.camera_to_world is not None:
        up = frame.camera_to_world[2, :3]
    else:
        up = up_in_camera(find_planes(surfels_of_frame(frame, 2 * FARTHEST_M), 6))
    people: list[Person] = []
    taken: list[Array] = []
    for candidate in head_candidates(frame, up)[:MAX_CANDIDATES]:
        distinct = all(np.linalg.norm(candidate - other) > SAME_HEAD_M for other in taken)
        if distinct and (person := _person_at(frame, candidate, up, str(len(people)), known)):
            people.append(person)
            taken.append(candidate)
    return people


def _person_at(frame: Frame, surface: Array, up: Array, name: str, known: Sequence[Cues]) -> Person | None:
    axes = person_axes(surface, up)
    to_scene = np.eye(4)
    to_scene[:3] = np.column_stack([axes.T, surface])
    if frame.camera_to_world is not None:
        to_scene = frame.camera_to_world @ to_scene
    close = patch_around(frame, surface, axes, 0.33, 0.008)
    if len(close.points) < 20:
        return None
    head = head_centre(close, axes @ surface / np.linalg.norm(surface))
    if not is_head(close, head):
        return None
    on_head = np.linalg.norm(close.points - head, axis=1) < 0.13
    expected = any(math.dist(cues.head, to_scene[:3, 3]) < SAME_HEAD_M for cues in known)
    face = expected or close.skin(on_head).mean() >= MIN_FACE_SKIN
    if not face and frame.color is not None and frame.has_colour:
        return None
    chest = find_chest(patch_around(frame, surface, axes, 0.85, 0.025), head, face)
    if chest is None:
        return None
    tip = find_fingertip(patch_around(frame, surface, axes, MAX_REACH_M + 0.2, 0.012), head, chest)
    centre = surface + head @ axes
    facing = head_direction(frame, centre, up)
    gaze = None
    if facing is not None:
        facing = axes @ facing
        gaze = as_vector(to_scene[:3, :3] @ facing)
    elif tip is not None:
        facing = (tip - head) / np.linalg.norm(tip - head)
    eyes = (head if facing is None else head + EYES_AHEAD_M * facing) - (0, 0, EYES_BELOW_M)

    fingertip = None if tip is None else as_vector(transform_points(to_scene, tip))
    cues = Cues(as_vector(transform_points(to_scene, eyes)), fingertip, gaze, frame.stamp, name)
    outline = partial(silhouette, frame, centre, axes, chest - head, None if tip is None else tip - head)
    return Person(cues, outline)


class PeopleTracker:
    """Gives each person an id that lasts while they stay in view, and that no other tracker uses."""

    def __init__(self) -> None:
        self._last_seen: dict[str, Cues] = {}
        facing_network()  # now, and not while the first person waits

    def update(self, frame: Frame, gravity: ArrayLike | None = None) -> list[Person]:
        known = {name: cues for name, cues in self._last_seen.items() if abs(frame.stamp - cues.stamp) <= MAX_GAP_S}
        people = find_people(frame, gravity, list(known.values()))
        steps = [
            (float(np.linalg.norm(np.subtract(person.cues.head, cues.head))), index, name)
            for index, person in enumerate(people)
            for name, cues in known.items()
        ]
        names: dict[int, str] = {}
        for step_m, index, name in sorted(steps):
            if step_m < MAX_STEP_M and index not in names and name not in names.values():
                names[index] = name
        named = [
            replace(person, cues=replace(person.cues, person=names.get(index) or uuid.uuid4().hex[:6]))
            for index, person in enumerate(people)
        ]
        self._last_seen = known | {person.cues.person: person.cues for person in named}
        return named
