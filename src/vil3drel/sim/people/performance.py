"""One person looking at and pointing at things, as a function of time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from vil3drel.core.box import Box
from vil3drel.core.cues import Cues
from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Array, as_vector
from vil3drel.grounding.aiming import GAZE, POINTING, AimingModel
from vil3drel.sim.cameras import Shot
from vil3drel.sim.models.mesh import Mesh
from vil3drel.sim.people.avatar import PARENTS, SIDES, Avatar
from vil3drel.sim.people.posing import (
    AHEAD,
    UP,
    Body,
    Stance,
    axes,
    direction,
    facing,
    fingertip_offset,
    hand_axes,
    yaw_and_pitch,
)
from vil3drel.sim.people.timing import EYES_LAG_S, Timing, ease

# The ego camera is worn just before the eyes, and tilted down to take in the hands.
EGO_AHEAD_M, EGO_TILT, EGO_FOV_DEG = 0.04, math.radians(19), 78
# The trunk takes this share of the yaw and of the pitch toward what the person attends to.
TRUNK_SHARE = np.array([0.55, 0.16])
# The axis of a forearm or hand stays this far from things and from the trunk; the fingertip, from its target.
CLEARANCE_M, STAND_OFF_M = 0.05, 0.2
SWAY_RAD, TREMOR_M = 0.006, 0.001
AIMS_TRIED = 20


class Unreachable(InputError):
    """No way of pointing there keeps the arm clear."""


@dataclass(frozen=True, eq=False)
class Moment:
    """A person at one time. `cues.gaze` is the way the head faces, and `eyes` the way the eyes look.

    `cues.fingertip` is set during the hold only; the skeleton always has both index fingers' tips.
    """

    t: float
    phase: str
    cues: Cues
    eyes: Array
    body: Body
    performance: "Performance"

    @cached_property
    def skeleton(self) -> dict[str, Array]:
        return {name: self.body.place(name) for name in PARENTS}

    @cached_property
    def mesh(self) -> Mesh:
        return self.body.mesh()

    @property
    def ego(self) -> Shot:
        head = self.body.turn("head")
        eye = self.body.between_eyes + EGO_AHEAD_M * head @ AHEAD
        return Shot.looking(eye, eye + head @ facing(0, EGO_TILT) @ AHEAD, EGO_FOV_DEG, up=head @ UP)


@dataclass(frozen=True, eq=False)
class Reach:
    """The hand's path: a parabola from rest to `wrist`, which bulges by `rise` going up and by `fall` coming down."""

    wrist: Array
    hand: Array
    rise: Array
    fall: Array


@dataclass(frozen=True, eq=False)
class Performance:
    """Angles are (yaw, pitch) from straight ahead. At rest the person faces `listener`. Make one with `perform`."""

    avatar: Avatar
    stance: Stance
    timing: Timing
    hand: str
    listener: Array
    sway_phases: Array
    idle_head: Array
    head: Array
    trunk: Array
    looked_at: Array | None = None
    reach: Reach | None = None

    def at(self, t: float | None = None) -> Moment:
        """By default, the moment of the still. Before the start and after the end, the person is at rest."""
        t = self.timing.still_s if t is None else t
        body = self.with_arm(t)
        for side in SIDES:
            points = side == self.hand and self.reach is not None
            if not points:
                body.set_arm(side, body.hanging_wrist(side))
            body.set_fingers(side, ease(1.3 * self.timing.raised(t)) if points else 0.0)
        body.set_legs()
        head = body.between_eyes
        eyes = direction(self.listener - head)
        if self.looked_at is not None:
            eyes = direction(eyes + self.timing.turned(t, EYES_LAG_S) * (direction(self.looked_at - head) - eyes))
        body.set_eyes(eyes)
        phase = "rest" if self.reach is None and self.looked_at is None else self.timing.phase(t)
        fingertip = as_vector(body.place(f"{self.hand}_index_tip")) if self.reach and phase == "hold" else None
        cues = Cues(as_vector(head), fingertip, as_vector(body.turn("head") @ AHEAD), t, self.avatar.name)
        return Moment(t, phase, cues, eyes, body, self)

    def with_arm(self, t: float) -> Body:
        """The trunk, the head and the pointing arm."""
        turned, sway = self.timing.turned(t), SWAY_RAD * np.sin(np.array([0.9, 1.6]) * t + self.sway_phases)
        head = self.idle_head + turned * (self.head - self.idle_head)
        body = Body(self.avatar, self.stance, turned * self.trunk + sway, head)
        if self.reach:
            raised, rest = self.timing.raised(t), body.hanging_wrist(self.hand)
            bulge = self.reach.rise if t < self.timing.still_s else self.reach.fall
            tremor = TREMOR_M * np.sin(np.array([7.0, 11.0, 17.0]) * (t - self.timing.still_s))
            wrist = rest + raised * (self.reach.wrist + tremor - rest) + 4 * raised * (1 - raised) * bulge
            body.set_arm(self.hand, wrist, self.reach.hand, ease(raised))
        return body


def perform(
    avatar: Avatar,
    stance: Stance,
    listener: ArrayLike,
    rng: Generator,
    look_at: ArrayLike | None = None,
    point_at: ArrayLike | None = None,
    obstacles: Sequence[Box] = (),
    hand: str = "right",
    timing: Timing | None = None,
    error_deg: tuple[float, float] | None = None,
) -> Performance:
    """With no `error_deg` (to the right, up), the person misses as real people do."""
    if hand not in SIDES:
        raise InputError(f"the hand is left or right, not {hand!r}")
    timing, level, toward = timing or Timing(), np.zeros(2), np.asarray(listener, dtype=float)
    act = Performance(avatar, stance, timing, hand, toward, rng.uniform(0, 2 * np.pi, 2), level, level, level)

    def angles(vector: Array) -> Array:
        return yaw_and_pitch(vector @ facing(stance.heading, 0))

    def eyes() -> Array:
        return act.with_arm(timing.still_s).between_eyes

    idle = angles(toward - eyes())
    act = replace(act, idle_head=idle, head=idle)
    if (attended := look_at if point_at is None else point_at) is not None:
        trunk = TRUNK_SHARE * angles(np.asarray(attended) - eyes()) * rng.uniform(0.8, 1.2, 2)
        # Pointing brings its shoulder forward.
        act = replace(act, trunk=trunk - (0 if point_at is None else SIDES[hand] * 0.14, 0))
    if look_at is not None:
        seed = rng.integers(2**32)
        for _ in range(2):  # turning the head moves the eyes, so aim again with the same error
            head = angles(GAZE.sample(eyes(), look_at, np.random.default_rng(seed)))
            act = replace(act, head=head, looked_at=np.asarray(look_at, dtype=float))
    if point_at is None:
        return act
    aiming = POINTING if error_deg is None else AimingModel((1.0,), ((0.0, 0.0),), tuple(np.radians(error_deg)))
    for _ in range(AIMS_TRIED):
        ray = aiming.sample(eyes(), point_at, rng)
        if pointing := _reaching(act, ray, math.dist(eyes(), np.asarray(point_at)), obstacles, rng):
            return pointing
    raise Unreachable("the person cannot point that way without putting an arm through something")


def _reaching(
    act: Performance, ray: Array, range_m: float, obstacles: Sequence[Box], rng: Generator
) -> Performance | None:
    """With the fingertip on the ray from the eyes, as far out as is comfortable and touches nothing."""
    body, side = act.with_arm(act.timing.still_s), act.hand
    eyes, shoulder, outward = body.between_eyes, body.place(f"{side}_shoulder"), SIDES[side] * body.turn("chest")[:, 0]
    comfortable, roll = rng.uniform(0.9, 0.985) * sum(body.arm_lengths(side)), rng.uniform(0.15, 1.0)
    back = body.turn("chest")[:, 1]
    rise = rng.uniform(0.03, 0.13) * UP + rng.uniform(0.0, 0.06) * outward + rng.uniform(-0.04, 0.02) * back
    fall = -0.04 * UP + 0.03 * outward - 0.03 * back
    for out_m in np.arange(min(range_m - STAND_OFF_M, 1.0), 0.3, -0.02):
        tip = eyes + out_m * ray
        hand = axes(
            direction(tip - shoulder) + 0.55 * ray, -UP - roll * outward - 0.3 * direction(tip - shoulder) + back * 0.3
        )
        wrist = tip - hand @ hand_axes(act.avatar, side).T @ fingertip_offset(act.avatar, side)
        if math.dist(wrist, shoulder) > comfortable:
            continue
        for drawn_in in (0.0, 0.08):
            tucked = drawn_in * (back + UP + outward / 2)
            tried = replace(act, reach=Reach(wrist, hand, rise + tucked, fall + 1.5 * tucked))
            if _touches_nothing(tried, obstacles):
                return tried
    return None


def _touches_nothing(act: Performance, obstacles: Sequence[Box]) -> bool:
    _, prepared, struck, held, fallen = act.timing.ends
    times = [act.timing.still_s, *np.linspace(prepared - 0.05, struck + 0.15, 9), *np.linspace(fallen, held + 0.15, 8)]
    centres, sizes = (np.reshape([getattr(box, name) for box in obstacles], (-1, 3)) for name in ("center", "size"))
    rotations = np.reshape([box.rotation for box in obstacles], (-1, 3, 3))
    for t in times:
        body = act.with_arm(t)
        elbow, wrist = body.place(f"{act.hand}_elbow"), body.place(f"{act.hand}_wrist")
        tip = wrist + body.turn(f"{act.hand}_wrist") @ fingertip_offset(act.avatar, act.hand)
        points = np.array([(elbow + wrist) / 2, wrist, (wrist + tip) / 2, tip])
        local = np.einsum("pbi,bij->pbj", points[:, None] - centres, rotations)
        if (np.abs(local) < sizes / 2 + CLEARANCE_M).all(-1).any():
            return False
        at_rest = (points - body.place("waist")) @ body.turn("waist") + act.avatar.joints["waist"]
        # A hanging hand lies flat against the thigh, but a raised fist needs room.
        margins = CLEARANCE_M * (0.5 + ease(act.timing.raised(t)) * np.array([0, 1, 1, 1]))
        if act.avatar.in_trunk(at_rest, margins).any():
            return False
    return True
