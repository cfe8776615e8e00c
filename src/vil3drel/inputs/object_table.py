"""Object tables: a whole `Scene` as JSON. Only each object's `center` and `size` are required."""

import unicodedata
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from vil3drel.core import limits
from vil3drel.core.box import Box
from vil3drel.core.cues import Cues
from vil3drel.core.errors import InputError
from vil3drel.core.geometry import DOWN, IDENTITY, Array, Vector, as_vector
from vil3drel.core.scene import UNNAMED, Pose, Scene, SceneObject
from vil3drel.inputs.json_file import blaming, check_version, fields, items, number, read_json, whole_number, write_json

VERSION = 1
# Where the typical object is longer than this, the table is in centimetres or millimetres.
MAX_TYPICAL_SIZE_M = 8.0
TABLE_KEYS = ("gravity", "observer", "people")
OBJECT_KEYS = ("label", "orientation", "mean_rgb", "last_seen")

Names = tuple[tuple[str, float], ...]
Colours = tuple[tuple[Vector, float], ...]


def read_table(path: Path) -> Scene:
    with blaming(path):
        return scene_from_table(read_json(path))


def write_table(path: Path, scene: Scene, with_points: bool = False) -> None:
    write_json(path, scene_to_table(scene, with_points))


def plain_name(label: object) -> str:
    """`Night_Stand` and `night stand` are one name."""
    return _plain(str(label))


@lru_cache(maxsize=4096)  # every scene repeats the same few hundred
def _plain(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).replace("_", " ").lower().split())


def scene_to_table(scene: Scene, with_points: bool = False) -> dict[str, Any]:
    observer = scene.observer and {key: list(value) for key, value in vars(scene.observer).items()}
    return {
        "version": VERSION,
        "frame_id": scene.frame_id,
        "stamp": float(scene.stamp),
        "gravity": list(scene.gravity),
        "observer": observer,
        "people": [dict(vars(cues)) for cues in scene.people],
        "objects": [_row(item, with_points) for item in scene.objects],
    }


def scene_from_table(document: Any) -> Scene:
    document = {"objects": document} if isinstance(document, list) else document
    table = fields(document, "an object table", ("objects",), TABLE_KEYS)
    check_version(table, VERSION)
    rows = items(table["objects"], "objects")
    limits.OBJECTS.check(len(rows), "the table")
    stamp = number(table.get("stamp", 0), "stamp")
    objects = []
    for index, row in enumerate(rows):
        with blaming(f"objects[{index}]"):
            objects.append(_object(fields(row, "the object", ("center", "size"), OBJECT_KEYS), index, stamp))
    _check_units(objects)
    observer = None
    if "observer" in table:
        pose = fields(table["observer"], "observer", ("position", "orientation"))
        observer = Pose(pose["position"], pose["orientation"])
    frame_id = str(table.get("frame_id", "")).strip() or "world"
    people = people_from_rows(table.get("people", []))
    return Scene(tuple(objects), frame_id, stamp, table.get("gravity", DOWN), observer, people)


def people_from_rows(rows: Any) -> tuple[Cues, ...]:
    people = [fields(row, "a person", ("head",)) for row in items(rows, "people")]
    return tuple(
        Cues(p["head"], p.get("fingertip"), p.get("gaze"), number(p.get("stamp", 0), "stamp"), str(p.get("person", "")))
        for p in people
    )


def _row(item: SceneObject, with_points: bool) -> dict[str, Any]:
    row: dict[str, Any] = {"id": int(item.id), "label": item.label, **item.box.to_dict()}
    if item.colours:
        row["mean_rgb"] = _mean_rgb(item.colours)
        row["colours"] = [{"rgb": list(map(float, rgb)), "share": float(share)} for rgb, share in item.colours]
    row["names"] = [{"name": name, "probability": float(probability)} for name, probability in item.names]
    row["last_seen"] = float(item.last_seen)
    if with_points and item.points is not None:
        row["points"] = item.points.tolist()
    return row


def _object(row: dict[str, Any], index: int, stamp: float) -> SceneObject:
    box = Box(row["center"], row["size"], row.get("orientation", IDENTITY))
    last_seen = number(row.get("last_seen", stamp), "last_seen")
    points = _points(row["points"]) if "points" in row else None
    return SceneObject(whole_number(row.get("id", index), "id"), box, _names(row), _colours(row), last_seen, points)


def _names(row: dict[str, Any]) -> Names:
    """A `label` that disagrees with `names` was corrected by hand, so it wins."""
    if "label" not in row and "names" not in row:
        raise InputError(f"the object has no label; it has {', '.join(row):.200}")
    entries = [fields(entry, "a name", ("name", "probability")) for entry in items(row.get("names", []), "names")]
    names = [(plain_name(entry["name"]), _fraction(entry["probability"], "probability")) for entry in entries]
    names.sort(key=lambda name: -name[1])
    if not isinstance(row.get("label", ""), str):
        raise InputError(f"label must be text, not {row['label']!r:.60}")
    label = plain_name(row.get("label", ""))
    return tuple(names) if label in ("", names[0][0] if names else UNNAMED) else ((label, 1.0),)


def _colours(row: dict[str, Any]) -> Colours:
    """A `mean_rgb` that disagrees with `colours` was corrected by hand, so it wins."""
    entries = [fields(entry, "a colour", ("rgb", "share")) for entry in items(row.get("colours", []), "colours")]
    colours = tuple((_rgb(entry["rgb"], "rgb"), _fraction(entry["share"], "share")) for entry in entries)
    if not row.get("mean_rgb"):
        return colours
    mean = _rgb(row["mean_rgb"], "mean_rgb")
    if colours and list(mean) == _mean_rgb(colours):
        return colours
    if max(mean) <= 1 and not all(channel.is_integer() for channel in mean):
        raise InputError(f"mean_rgb is {list(mean)}, but colours go from 0 to 255, not from 0 to 1")
    return ((mean, 1.0),)


def _mean_rgb(colours: Colours) -> list[int]:
    total = sum(share for _, share in colours) or 1
    return [round(sum(float(rgb[axis]) * share for rgb, share in colours) / total) for axis in range(3)]


def _rgb(value: Any, what: str) -> Vector:
    rgb = as_vector(value, what)
    if min(rgb) < 0 or max(rgb) >= 256:
        raise InputError(f"{what} must be from 0 to 255, not {list(rgb)}")
    return rgb


def _fraction(value: Any, what: str) -> float:
    fraction = number(value, what)
    if not 0 <= round(fraction, 4) <= 1:
        raise InputError(f"{what} must be from 0 to 1, not {fraction}")
    return fraction


def _points(value: Any) -> Array:
    return np.array([as_vector(point, "a point") for point in items(value, "points")]).reshape(-1, 3)


def _check_units(objects: list[SceneObject]) -> None:
    lengths = sorted(max(item.box.size) for item in objects)
    if lengths and (typical := lengths[(len(lengths) - 1) // 2]) > MAX_TYPICAL_SIZE_M:
        raise InputError(f"the typical object is {typical:g} long; center and size must be in metres")
