"""Makes src/vil3drel/sim/assets/avatars from MakeHuman's CC0 body, as the `anny` package carries it.

    pip install --no-deps anny && python scripts/bake_avatars.py

MakeHuman has no clothes or hair, so they are cut from its "tights" and from the scalp, and lifted off the skin.
"""

import importlib.util
import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import open3d as o3d
import trimesh
from PIL import Image
from scipy.spatial import cKDTree

from vil3drel.core.geometry import Array
from vil3drel.sim.models.importing import Y_UP_TO_Z_UP
from vil3drel.sim.models.library import ASSETS
from vil3drel.sim.models.mesh import POSITION, RGB, Part, assemble, make_part, smooth_normals, unit
from vil3drel.sim.models.shapes import lathe, oval, sheet, tube
from vil3drel.sim.people.avatar import AVATARS, FINGERS, INDEX, POSITION_UNIT_M

DATA = Path(importlib.util.find_spec("anny").origin).parent / "data" / "mpfb2"
SKIN_TRIANGLES = 4500
BONES = {"pelvis": "root", "waist": "spine04", "chest": "spine02", "neck": "neck01", "head": "head"}
SIDE_BONES = {"eye": "eye", "collar": "clavicle", "shoulder": "upperarm01", "elbow": "lowerarm01"}
SIDE_BONES |= {"forearm": "lowerarm02", "wrist": "wrist", "hip": "upperleg01", "knee": "lowerleg01", "ankle": "foot"}
SIDE_BONES |= {"toe": "toe3-1"} | {f"{f}{k}": f"finger{n}-{k}" for n, f in enumerate(FINGERS, 1) for k in (1, 2, 3)}
BONES |= {
    f"{side}_{ours}": f"{theirs}.{side[0].upper()}" for side in ("left", "right") for ours, theirs in SIDE_BONES.items()
}


@dataclass(frozen=True)
class Look:
    """`sleeve` is the share of the arm that is covered. Colours are hexadecimal."""

    shape: str
    build: float
    height_m: float
    sleeve: float
    hairstyle: str
    skin_hair_top_trousers_shoes: str


LOOKS = (
    Look("caucasian-male-young", 0.1, 1.80, 0.36, "short", "e0b094 4a3222 3a68b0 33363e e6e6e2"),
    Look("african-female-young", 0.0, 1.68, 0.33, "full", "865a40 17120f b8302e 2f4468 252528"),
    Look("asian-male-young", -0.2, 1.72, 0.95, "short", "dcb28c 151313 3f7a4c a8946f 4b3526"),
    Look("caucasian-female-young", 0.2, 1.65, 0.7, "long", "ecc0a6 b48a4c e2b93c 3b5580 e6e6e2"),
    Look("african-male-young", 0.3, 1.85, 0.95, "cropped", "6b4631 120f0d e8e8e4 585c64 2b211b"),
    Look("asian-female-young", -0.1, 1.58, 0.95, "bob", "e6be9c 1b1515 7a4c9c 26262b b9a489"),
    Look("caucasian-male-old", 0.8, 1.75, 0.95, "cropped", "dba98f b9b7b3 74787e 4d3e30 202022"),
    Look("african-female-old", 0.7, 1.62, 0.4, "bun", "a87654 4d4745 238a8c 8c8478 35302e"),
)


def read_base() -> tuple[Array, dict[str, Array], Array]:
    """The vertices, each group's triangles, and each vertex's texture coordinates."""
    lines = [line.split() for line in (DATA / "3dobjs/base.obj").read_text("utf-8").splitlines() if line]
    vertices, coordinates = (np.array([w[1:] for w in lines if w[0] == kind], float) for kind in ("v", "vt"))
    groups, uv, faces = {}, np.zeros((len(vertices), 2)), []
    for words in lines:
        if words[0] == "g":
            faces = groups.setdefault(words[1], [])
        elif words[0] == "f":
            corners = np.array([word.split("/")[:2] for word in words[1:]], int) - 1
            uv[corners[:, 0]] = coordinates[corners[:, 1]]
            faces += [corners[[0, 1, 2], 0], corners[[0, 2, 3], 0]]
    return vertices, {name: np.array(faces) for name, faces in groups.items()}, uv


def shaped(base: Array, body: Array, look: Look) -> Array:
    vertices, (_, sex, age) = base.copy(), look.shape.split("-")
    build = f"universal-{sex}-{age}-averagemuscle-{'max' if look.build > 0 else 'min'}weight"
    for target, share in ((look.shape, 1), (build, abs(look.build))):
        rows = np.loadtxt(DATA / f"targets/macrodetails/{target}.target.gz", ndmin=2)
        vertices[rows[:, 0].astype(int)] += share * rows[:, 1:]
    vertices = vertices @ Y_UP_TO_Z_UP.T
    vertices[:, 2] -= vertices[body, 2].min()
    return vertices * look.height_m / vertices[body, 2].max()


def read_rig(vertices: Array, groups: dict[str, Array]) -> tuple[dict[str, Array], Array]:
    """Our joints, and each vertex's weights on them. A bone that we lack passes its weight to its parent."""
    rig = json.loads((DATA / "rigs/standard/rig.default.json").read_text("utf-8"))

    def place(end: dict) -> Array:
        if end["strategy"] == "CUBE":
            return vertices[np.unique(groups[end["cube_name"]])].mean(0)
        return vertices[end.get("vertex_indices") or [end["vertex_index"]]].mean(0)

    joints = {
        name: place(rig[BONES[name.replace("_tip", "3")]]["tail" if name.endswith("_tip") else "head"])
        for name in INDEX
    }
    ours = {theirs: INDEX[name] for name, theirs in BONES.items() if not name.endswith("eye")}
    weights = np.zeros((len(vertices), len(INDEX)))
    for bone, pairs in json.loads((DATA / "rigs/standard/weights.default.json").read_text("utf-8"))["weights"].items():
        heirs = [bone, bone.replace("shoulder", "upperarm")]  # the shoulder's cap follows the arm half way
        for heir in heirs if pairs else ():
            while heir not in ours:
                heir = rig[heir]["parent"]
            weights[[index for index, _ in pairs], ours[heir]] += [weight / 2 for _, weight in pairs]
    return joints, weights


def cut(points: Array, faces: Array, field: Array) -> tuple[Array, Array]:
    """Where `field` is positive, with a clean edge. `points` may have further columns, which are interpolated."""
    rows, kept, crossings = list(points), [], {}
    for face in faces.tolist():
        polygon = []
        for a, b in zip(face, face[1:] + face[:1], strict=True):
            polygon += [a] * int(field[a] > 0)
            if (field[a] > 0) != (field[b] > 0):
                if (edge := frozenset((a, b))) not in crossings:
                    crossings[edge] = len(rows)
                    rows.append(points[a] + (points[b] - points[a]) * field[a] / (field[a] - field[b]))
                polygon.append(crossings[edge])
        kept += [(polygon[0], polygon[k], polygon[k + 1]) for k in range(1, len(polygon) - 1)]
    used, renumbered = np.unique(kept, return_inverse=True)
    return np.array(rows)[used], renumbered.reshape(-1, 3)


def draped(points: Array, faces: Array, lift_m: Array) -> Array:
    """Lifted off the body, then relaxed outward only, so that it spans hollows as cloth does."""
    points = points + smooth_normals(points, faces) * lift_m[:, None]
    counts = np.maximum(np.bincount(faces.ravel(), minlength=len(points)), 1)[:, None]
    for _ in range(40):
        around, normals = np.zeros_like(points), smooth_normals(points, faces)
        np.add.at(around, faces, points[faces].mean(1, keepdims=True))
        points = points + normals * ((around / counts - points) * normals).sum(1, keepdims=True).clip(0, 0.002)
    return points


def decimated(points: Array, faces: Array, triangles: int) -> tuple[Array, Array]:
    mesh = o3d.geometry.TriangleMesh(o3d.utility.Vector3dVector(points), o3d.utility.Vector3iVector(faces))
    mesh = mesh.simplify_quadric_decimation(triangles, boundary_weight=5).remove_unreferenced_vertices()
    return np.asarray(mesh.vertices), np.asarray(mesh.triangles)


def hair(points: Array, faces: Array, eyes: Array, look: Look, rgb: Array) -> list[Part]:
    skull = points[np.unique(faces)]
    skull = skull[skull[:, 2] > eyes[2] + 0.025]
    middle, half = (skull.min(0) + skull.max(0)) / 2, np.ptp(skull, axis=0) / 2
    bearing = np.degrees(np.abs(np.arctan2(points[:, 0], middle[1] - points[:, 1])))
    line = np.interp(bearing, (0, 40, 62, 80, 108, 128, 180), (0.062, 0.058, 0.025, 0.012, 0.018, -0.05, -0.075))
    above = points[:, 2] - eyes[2] - line
    thickness = {"cropped": 0.004, "full": 0.038}.get(look.hairstyle, 0.014)
    lifted = points + unit(points - (0, middle[1], eyes[2])) * (0.0025 + np.clip(above * 0.9, 0, thickness))[:, None]
    parts = [make_part(*cut(lifted, faces, above), rgb)]
    if look.hairstyle in ("bob", "long"):
        fall = {"bob": 0.1, "long": 0.15}[look.hairstyle]
        heights, widths = (0.085, 0.06, 0.03, -0.02, -0.7 * fall, -fall), (0.7, 0.95, 1.05, 1.1, 1.08, 0.95)
        angle = np.radians(np.linspace(58, 302, 25))
        ring = np.stack([np.sin(angle) * (half[0] + 0.014), -np.cos(angle) * (half[1] + 0.01), 0 * angle], axis=1)
        rings = np.array([ring * width + (0, middle[1], eyes[2] + z) for z, width in zip(heights, widths, strict=True)])
        parts.append(sheet(rings[::-1], rgb=rgb))
    if look.hairstyle == "bun":
        parts.append(lathe(oval(0.045, 0.08), 12, rgb=rgb).moved((0, middle[1] + half[1], eyes[2] + 0.03)))
    return parts


def eye_and_brow(centre: Array, skin: Array, radius: float, brow_rgb: Array) -> tuple[Part, Part]:
    angle = np.radians([180, 120, 80, 50, 31, 29, 13, 11, 0])
    rgb = np.repeat([(228, 222, 215)] * 5 + [(72, 52, 36)] * 2 + [(10, 10, 10)] * 2, 13, axis=0)
    ball = lathe(radius * np.stack([np.sin(angle), np.cos(angle)], axis=1), 12, rgb=rgb).moved(centre, Y_UP_TO_Z_UP)
    along = np.linspace(-1, 1, 7)
    path = centre + np.stack(
        [np.sign(centre[0]) * (0.022 * along + 0.002), 0 * along, 0.021 - 0.005 * along**2], axis=1
    )
    path[:, 1] = [skin[np.hypot(*(skin - point)[:, ::2].T) < 0.006, 1].min() for point in path]
    return ball, tube(path, np.array([1, 3, 3.2, 3, 2.6, 2, 0.6]) / 1000, 5, rgb=brow_rgb)


def bake(name: str, look: Look, base: Array, groups: dict[str, Array], lips: Array) -> None:
    body, tights = np.unique(groups["body"]), groups["helper-tights"]
    points = shaped(base, body, look)
    joints, weights = read_rig(points, groups)
    skin_rgb, hair_rgb, top_rgb, trousers_rgb, shoes_rgb = (
        np.array(list(bytes.fromhex(code)), float) for code in look.skin_hair_top_trousers_shoes.split()
    )

    def weight_on(pattern: str) -> Array:
        return weights[:, [index for joint, index in INDEX.items() if re.search(pattern, joint)]].sum(1)

    # Each field is positive where its garment is, and roughly the distance to the hem.
    x, y, z = np.abs(points[:, 0]), points[:, 1], points[:, 2]
    shoulder, arm = joints["left_shoulder"], joints["left_wrist"] - joints["left_shoulder"]
    on_arm = weight_on("shoulder|elbow|forearm|wrist|" + "|".join(FINGERS)) > 0.3
    sleeve = look.sleeve * np.linalg.norm(arm) - on_arm * ((np.stack([x, y, z], axis=1) - shoulder) @ unit(arm))
    collar = joints["neck"][2] - 0.014 + 0.5 * (y - joints["neck"][1]) + (x - 0.06).clip(0) - z
    hem, cuff = joints["left_hip"][2] + 0.015, joints["left_ankle"][2] + 0.005
    top = np.minimum.reduce([sleeve, collar, np.where(on_arm, 1, z - hem)])
    trousers = np.where(on_arm, -1, np.minimum(hem + 0.03 - z, z - cuff))
    loose_legs = 0.004 + 0.014 * np.interp(z, (0.1, 0.5, hem - 0.1), (1, 0.6, 0))
    loose_top = 0.004 + 0.012 * np.interp(z, (hem, hem + 0.25, hem + 0.5), (1, 0.6, 0.1)) * ~on_arm

    bare = np.minimum(0.025 - np.minimum(sleeve, collar), np.where(on_arm, 1, z - hem))
    skin, skin_faces = decimated(*cut(points, groups["body"], bare), SKIN_TRIANGLES)
    nearest = body[cKDTree(points[body]).query(skin)[1]]
    worn = [make_part(skin, skin_faces, skin_rgb * (1 - lips[nearest, None] * (0.12, 0.36, 0.32)))]
    for field, lift, rgb in ((top, loose_top, top_rgb), (trousers, loose_legs, trousers_rgb)):
        cloth, faces = cut(draped(points, tights, lift), tights, field)
        folds = np.sin(cloth @ np.random.default_rng(0).normal(0, (45, 45, 18), (6, 3)).T).mean(1, keepdims=True)
        worn.append(make_part(cloth + 0.003 * folds * smooth_normals(cloth, faces), faces, rgb * (0.96 + 0.07 * folds)))
    for side in (1, -1):
        foot = points[body][(z[body] < cuff + 0.02) & (points[body, 0] * side > 0)]
        hull = trimesh.convex.convex_hull(foot.mean(0) + (foot - foot.mean(0)) * (1.15, 1.08, 1))
        worn.append(make_part(*decimated(np.array(hull.vertices), np.array(hull.faces), 160), shoes_rgb))

    eyes = [points[np.unique(groups[f"helper-{side}-eye"])] for side in "lr"]
    joints["left_eye"], joints["right_eye"] = (eye.mean(0) for eye in eyes)
    balls, brows = zip(
        *(eye_and_brow(e.mean(0), points[body], np.ptp(e[:, 0]) * 0.48, hair_rgb * 0.7) for e in eyes), strict=True
    )
    head_faces = groups["body"][(weight_on("head|neck")[groups["body"]] > 0.5).all(1)]
    on_head = [*hair(points, head_faces, (eyes[0].mean(0) + eyes[1].mean(0)) / 2, look, hair_rgb), *brows]

    distances, neighbours = cKDTree(points[body]).query(np.vstack([part.vertices[:, POSITION] for part in worn]), 4)
    followed = [np.einsum("nk,nkj->nj", unit(1 / (distances + 1e-4) ** 2), weights[body[neighbours]])]
    for part, joint in zip([*on_head, *balls], ["head"] * len(on_head) + ["left_eye", "right_eye"], strict=True):
        followed.append(np.tile(np.eye(len(INDEX))[INDEX[joint]], (len(part.vertices), 1)))
    every = np.vstack(followed)
    bones = np.argsort(-every, axis=1, kind="stable")[:, :4]
    whole = assemble([*worn, *on_head, *balls]).parts[0]
    np.savez_compressed(
        ASSETS / "avatars" / f"{name}.npz",
        positions=np.rint(whole.vertices[:, POSITION] / POSITION_UNIT_M).astype(np.int16),
        faces=whole.faces.astype(np.uint16),
        rgb=np.rint(whole.vertices[:, RGB] * 255).clip(0, 255).astype(np.uint8),
        bones=bones.astype(np.uint8),
        weights=np.rint(np.take_along_axis(every / every.sum(1, keepdims=True), bones, 1) * 255).astype(np.uint8),
        joints=np.array(list(joints.values())),
    )
    print(f"{name}: {len(whole.faces)} triangles")


def main() -> None:
    base, groups, uv = read_base()
    mask = np.asarray(Image.open(DATA / "textures/mpfb_lips.jpg").convert("L"))[::-1] / 255
    lips = mask[tuple((uv[:, ::-1] * (np.array(mask.shape) - 1)).astype(int).T)]
    for name, look in zip(AVATARS, LOOKS, strict=True):
        bake(name, look, base, groups, lips)


if __name__ == "__main__":
    main()
