"""From where the trunk, head and hands should be to every joint's rotation and position."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.sim.models.mesh import Mesh
from vil3drel.sim.models.shapes import about_z
from vil3drel.sim.people.avatar import FINGERS, PARENTS, SIDES, Avatar

AHEAD, UP = np.array([0, -1.0, 0]), np.array([0, 0, 1.0])
SEAT_M = 0.46
# Degrees from the hand's axis toward the palm, for a finger's three bones.
RELAXED, CURLED, STRAIGHT = np.array([14, 36, 52]), np.array([72, 165, 215]), np.array([4, 7, 9])
# The thumb's bones, as (along the hand, out of the palm, toward the thumb's side).
THUMB_RELAXED = np.array([(0.7, 0.4, 0.55), (0.9, 0.3, 0.25), (0.95, 0.25, 0.1)])
THUMB_TUCKED = np.array([(0.7, 0.5, 0.5), (0.8, 0.6, 0.0), (0.7, 0.45, -0.5)])
# The body is modelled with its arms held out, which lifts the shoulders.
_SHOULDER_DROPS = {s: np.array([[0.99, 0, s * 0.141], [0, 1, 0], [-s * 0.141, 0, 0.99]]) for s in (1, -1)}


def direction(vector: Array) -> Array:
    return vector / (math.sqrt(vector @ vector) or 1.0)


def cross(a: Array, b: Array) -> Array:
    """Many times faster than NumPy's for one pair."""
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def axes(first: Array, second: Array) -> Array:
    """The rotation whose x is along `first`, and whose y is as near to `second` as can be."""
    x = direction(first)
    y = direction(second - x * (x @ second))
    return np.array([x, y, cross(x, y)]).T


def facing(yaw: float, pitch: float) -> Array:
    """Turns `AHEAD` to the left by `yaw` and down by `pitch`."""
    cos, sin = math.cos(pitch), math.sin(pitch)
    return about_z(yaw) @ np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])


def yaw_and_pitch(toward: Array) -> Array:
    """The inverse of `facing`."""
    return np.array([math.atan2(toward[0], -toward[1]), math.atan2(-toward[2], math.hypot(toward[0], toward[1]))])


def two_joint_ik(shoulder: Array, target: Array, upper_m: float, lower_m: float, pole: Array) -> tuple[Array, Array]:
    """The elbow, bent toward `pole`, and the wrist, which stops short of a target out of reach."""
    along, aside, _ = axes(target - shoulder, pole).T
    reach = min(max(math.dist(target, shoulder), abs(upper_m - lower_m) + 1e-3), 0.997 * (upper_m + lower_m))
    ahead = (upper_m**2 - lower_m**2 + reach**2) / (2 * reach)
    return shoulder + ahead * along + math.sqrt(upper_m**2 - ahead**2) * aside, shoulder + reach * along


@lru_cache(maxsize=32)
def hand_axes(avatar: Avatar, side: str) -> Array:
    """At rest: along the hand, and out of the palm."""
    wrist, index, middle, little = (avatar.joints[f"{side}_{j}"] for j in ("wrist", "index1", "middle1", "little1"))
    return axes(middle - wrist, SIDES[side] * cross(middle - wrist, index - little))


@lru_cache(maxsize=1024)
def finger_turns(avatar: Avatar, side: str, pointing: float) -> dict[str, Array]:
    """Rotations within the hand, from relaxed (0) to a fist with the index finger out (1)."""
    along, palm, hinge = hand_axes(avatar, side).T
    turns = {}
    for finger in FINGERS:
        names = [f"{side}_{finger}{end}" for end in ("1", "2", "3", "_tip")]
        if finger == "thumb":
            shares = THUMB_RELAXED + pointing * (THUMB_TUCKED - THUMB_RELAXED)
            wanted, steady = shares @ np.array([along, palm, -SIDES[side] * hinge]), palm
        else:
            angles = np.radians(RELAXED + pointing * ((STRAIGHT if finger == "index" else CURLED) - RELAXED))
            wanted, steady = np.outer(np.cos(angles), along) + np.outer(np.sin(angles), palm), hinge
        for name, child, toward in zip(names, names[1:], wanted, strict=False):
            turns[name] = axes(toward, steady) @ axes(avatar.joints[child] - avatar.joints[name], steady).T
    return turns


@lru_cache(maxsize=32)
def fingertip_offset(avatar: Avatar, side: str) -> Array:
    """From the wrist to the tip of the pointing finger, before the hand is turned."""
    turns, joints = finger_turns(avatar, side, 1.0), avatar.joints
    chain = [f"{side}_{name}" for name in ("index1", "index2", "index3", "index_tip")]
    bones = sum(turns[PARENTS[name]] @ (joints[name] - joints[PARENTS[name]]) for name in chain[1:])
    return joints[chain[0]] - joints[f"{side}_wrist"] + bones


@dataclass(frozen=True)
class Stance:
    """Where a person is on the floor. With a `heading` of 0 they face -y; it grows as they turn left."""

    x: float
    y: float
    heading: float = 0.0
    seated: bool = False


class Body:
    """A pose in the making. A joint that is not set turns with its parent, so set parents first."""

    def __init__(self, avatar: Avatar, stance: Stance, trunk: Array, head: Array):
        """`trunk` and `head` are (yaw, pitch), from straight ahead."""
        self.avatar, self.stance = avatar, stance
        self.upright = about_z(stance.heading)
        drop = avatar.joints["left_hip"][2] - SEAT_M - 0.08 if stance.seated else 0.0
        self._places = {"pelvis": np.array([stance.x, stance.y, avatar.joints["pelvis"][2] - drop])}
        shares = {"pelvis": trunk * (0.25, 0), "waist": trunk * 0.65, "chest": trunk, "neck": (trunk + head) / 2}
        self._turns = {name: self.upright @ facing(*angles) for name, angles in (shares | {"head": head}).items()}
        for side, sign in SIDES.items():
            self._turns[f"{side}_collar"] = self._turns["chest"] @ _SHOULDER_DROPS[sign]

    def turn(self, joint: str) -> Array:
        return self._turns[joint] if joint in self._turns else self.turn(PARENTS[joint])

    def place(self, joint: str) -> Array:
        if joint not in self._places:
            parent, rest = PARENTS[joint], self.avatar.joints
            self._places[joint] = self.place(parent) + self.turn(parent) @ (rest[joint] - rest[parent])
        return self._places[joint]

    @property
    def between_eyes(self) -> Array:
        return (self.place("left_eye") + self.place("right_eye")) / 2

    def _bone(self, start: str, end: str) -> Array:
        return self.avatar.joints[end] - self.avatar.joints[start]

    def arm_lengths(self, side: str) -> tuple[float, float]:
        upper, lower = self._bone(f"{side}_shoulder", f"{side}_elbow"), self._bone(f"{side}_elbow", f"{side}_wrist")
        return math.hypot(*upper), math.hypot(*lower)

    def hanging_wrist(self, side: str) -> Array:
        """Nearly straight down from the shoulder, and just clear of the hip."""
        shoulder, hips = self.place(f"{side}_shoulder"), self.turn("pelvis")
        out = self.avatar.trunk[:3, 1].max() + 0.05 - SIDES[side] * ((shoulder - self.place("pelvis")) @ hips[:, 0])
        return shoulder + 0.985 * sum(self.arm_lengths(side)) * direction(
            hips @ (SIDES[side] * max(out, 0.03), -0.06, -0.5)
        )

    def set_arm(self, side: str, wrist: Array, hand: Array | None = None, raised: float = 0.0) -> None:
        """The hand takes the axes `hand` (along it, out of the palm) as the arm is `raised` from 0 to 1."""
        shoulder, elbow, forearm, wrist_joint = (f"{side}_{name}" for name in ("shoulder", "elbow", "forearm", "wrist"))
        outward = SIDES[side] * self.turn("chest")[:, 0]
        pole = self.turn("chest")[:, 1] + (0.25 + 0.6 * raised) * outward - raised * UP
        bend, wrist = two_joint_ik(self.place(shoulder), wrist, *self.arm_lengths(side), pole)
        upper, lower = bend - self.place(shoulder), wrist - bend
        rest_upper, rest_lower = self._bone(shoulder, elbow), self._bone(elbow, wrist_joint)
        hinge, rest_hinge = cross(upper, lower), cross(rest_upper, rest_lower)
        self._turns[shoulder] = axes(upper, hinge) @ axes(rest_upper, rest_hinge).T
        self._turns[elbow] = axes(lower, hinge) @ axes(rest_lower, rest_hinge).T
        loose = axes(lower, 0.35 * self.turn("chest")[:, 1] - outward)
        along, palm, _ = (loose if hand is None else loose + raised * (hand - loose)).T
        rest_hand = hand_axes(self.avatar, side)
        self._turns[wrist_joint] = axes(along, palm) @ rest_hand.T
        # The forearm takes half of the hand's twist, or the wrist would wring thin.
        half_way = self._turns[elbow] @ rest_hand[:, 1] + direction(palm)
        self._turns[forearm] = axes(lower, half_way) @ axes(rest_lower, rest_hand[:, 1]).T
        self._places[wrist_joint] = wrist

    def set_fingers(self, side: str, pointing: float) -> None:
        for name, turn in finger_turns(self.avatar, side, round(pointing, 1)).items():
            self._turns[name] = self.turn(f"{side}_wrist") @ turn

    def set_eyes(self, toward: Array) -> None:
        for side in SIDES:
            self._turns[f"{side}_eye"] = axes(toward, self.turn("head")[:, 0]) @ axes(AHEAD, np.eye(3)[0]).T

    def set_legs(self) -> None:
        """The feet stay where they are while the hips turn."""
        across = np.eye(3)[0]
        for side, sign in SIDES.items():
            hip, knee, ankle = (f"{side}_{name}" for name in ("hip", "knee", "ankle"))
            thigh, shin = self._bone(hip, knee), self._bone(knee, ankle)
            lengths = math.hypot(*thigh), math.hypot(*shin)
            foot = np.array([sign * 0.115, -0.45 if self.stance.seated else 0.0, self.avatar.joints[ankle][2]])
            foot = self.upright @ foot + (self.stance.x, self.stance.y, 0)
            bend, foot = two_joint_ik(self.place(hip), foot, *lengths, self.upright @ (AHEAD + UP))
            self._turns[hip] = axes(bend - self.place(hip), self.upright[:, 0]) @ axes(thigh, across).T
            self._turns[knee] = axes(foot - bend, self.upright[:, 0]) @ axes(shin, across).T
            self._turns[ankle] = self.upright

    def mesh(self) -> Mesh:
        return self.avatar.skinned({j: self.turn(j) for j in PARENTS}, {j: self.place(j) for j in PARENTS})
