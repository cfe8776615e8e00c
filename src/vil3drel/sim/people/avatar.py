"""Eight clothed people as skinned meshes. At rest they stand over the origin and face -y, so their left is +x."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Array
from vil3drel.sim.models.library import ASSETS
from vil3drel.sim.models.mesh import NORMAL, POSITION, Mesh, Part, make_part

AVATARS = (
    "blue-shirt",
    "red-top",
    "green-sweater",
    "yellow-top",
    "white-shirt",
    "purple-top",
    "grey-sweater",
    "teal-top",
)
# Keep these out of training, to test on people whom a model has not seen.
HELD_OUT = AVATARS[6:]
SIDES = {"left": 1, "right": -1}
FINGERS = ("thumb", "index", "middle", "ring", "little")
POSITION_UNIT_M = 1e-4


def _skeleton() -> dict[str, str]:
    parents = {"pelvis": "", "waist": "pelvis", "chest": "waist", "neck": "chest", "head": "neck"}
    chains = [("head", "eye"), ("chest", "collar", "shoulder", "elbow", "forearm", "wrist")]
    chains += [("wrist", *(f"{finger}{k}" for k in (1, 2, 3)), f"{finger}_tip") for finger in FINGERS]
    chains += [("pelvis", "hip", "knee", "ankle", "toe")]
    for side in SIDES:
        for chain in chains:
            names = [name if name in parents else f"{side}_{name}" for name in chain]
            parents |= dict(zip(names[1:], names, strict=False))
    return parents


# Each joint's parent, parents first. A joint carries the limb that begins at it: the shoulder, the upper arm.
PARENTS = _skeleton()
INDEX = {name: index for index, name in enumerate(PARENTS)}


@dataclass(frozen=True, eq=False)
class Avatar:
    """`joints` are at rest. Each vertex of `body` follows four `bones` (indices of joints) by its `weights`."""

    name: str
    joints: dict[str, Array]
    body: Part
    bones: Array
    weights: Array

    @cached_property
    def trunk(self) -> Array:
        """Elliptical slices from the thighs to the armpits, as rows of height, half width, middle y and half depth."""
        bones = [INDEX[name] for name in ("pelvis", "waist", "chest", "left_hip", "right_hip")]
        points = self.body.vertices[np.isin(self.bones[:, 0], bones), POSITION]
        slices = []
        for height in np.linspace(self.joints["left_hip"][2] - 0.1, self.joints["left_shoulder"][2] - 0.1, 8):
            x, y, _ = points[np.abs(points[:, 2] - height) < 0.04].T
            slices.append((height, x.max(), (y.max() + y.min()) / 2, np.ptp(y) / 2))
        return np.array(slices)

    def in_trunk(self, points: Array, margin_m: Array) -> Array:
        """For points (n, 3) around the body at rest."""
        (x, y, z), (heights, *columns) = points.T, self.trunk.T
        half_width, middle, half_depth = (np.interp(z, heights, column) for column in columns)
        inside = np.hypot(x / (half_width + margin_m), (y - middle) / (half_depth + margin_m)) < 1
        return inside & (z > heights[0]) & (z < self.joints["neck"][2])

    @cached_property
    def _blend(self) -> Array:
        matrix = np.zeros((len(self.bones), len(INDEX)), np.float32)
        np.add.at(matrix, (np.arange(len(matrix))[:, None], self.bones), self.weights)
        return matrix

    def skinned(self, turns: dict[str, Array], places: dict[str, Array]) -> Mesh:
        """Linear blend skinning, from each joint's rotation away from rest and its position."""
        rigid = np.array(
            [np.column_stack([turns[j], places[j] - turns[j] @ self.joints[j]]) for j in INDEX], np.float32
        )
        blended = (self._blend @ rigid.reshape(-1, 12)).reshape(-1, 3, 4)
        vertices = self.body.vertices.copy()
        vertices[:, POSITION] = np.einsum("nij,nj->ni", blended[..., :3], vertices[:, POSITION]) + blended[..., 3]
        vertices[:, NORMAL] = np.einsum("nij,nj->ni", blended[..., :3], vertices[:, NORMAL])
        return Mesh((Part(vertices, self.body.faces),))


@cache
def load_avatar(name: str) -> Avatar:
    if name not in AVATARS:
        raise InputError(f"there is no avatar {name!r}. There are: {', '.join(AVATARS)}")
    with np.load(ASSETS / "avatars" / f"{name}.npz") as file:
        body = make_part(file["positions"] * POSITION_UNIT_M, file["faces"], file["rgb"], gloss=0.03)
        weights = file["weights"] / file["weights"].sum(1, keepdims=True)
        return Avatar(name, dict(zip(INDEX, file["joints"], strict=True)), body, file["bones"], weights)
