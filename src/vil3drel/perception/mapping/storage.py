"""A saved map is an object table, which `vil3drel ground` reads too, with each object's samples under `memory`."""

import base64
import binascii
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import DOWN, as_vector
from vil3drel.core.layout import Layout
from vil3drel.core.limits import Limit
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.inputs.json_file import blaming, check_version, fields, number, read_json, whole_number
from vil3drel.inputs.object_table import scene_from_table, scene_to_table
from vil3drel.perception.mapping.entry import COLUMNS, MISSES, XYZ, Entry
from vil3drel.perception.mapping.object_map import ObjectMap
from vil3drel.perception.mapping.votes import NameVotes

VERSION = 1
COUNTS = ("support", "pixels", "hits", "doubts", "frames")
# Half precision keeps a sample to a thousandth of its distance from the object's centre.
STORED = np.dtype("<f2")
MAP_FILE = Limit(1_000_000_000, "bytes")  # whatever the map can hold must load again


@contextmanager
def _uncollected() -> Iterator[None]:
    """A document has no cycles, but a large one would set off full collections, which stop every thread."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_uncollected()
def map_document(objects: ObjectMap, scene: Scene) -> dict[str, Any]:
    """`scene` gives the frame, the stamp and the observer."""
    document = scene_to_table(replace(scene, objects=objects.objects(), people=()))
    for row, entry in zip(document["objects"], objects.believed(), strict=True):
        samples = entry.samples[:, :MISSES].copy()
        samples[:, XYZ] -= entry.box.center
        row["memory"] = {name: getattr(entry, name) for name in (*COUNTS, "surface", "solid", "cut_off")} | {
            "viewpoint": entry.viewpoint.tolist(),
            "heading": entry.heading.tolist(),
            "views": entry.votes.views,
            "weight": entry.votes.weight,
            "samples": base64.b64encode(samples.astype(STORED).tobytes()).decode(),
        }
    return {"map": {"version": VERSION, "next_id": objects.next_id}, **document}


@_uncollected()
def read_map(path: Path) -> tuple[ObjectMap, Scene]:
    if not path.is_file():
        raise InputError(f"{path}: no such map")
    with blaming(path):
        document = fields(read_json(path, MAP_FILE), "a saved map", ("map", "objects"))
        header = fields(document["map"], "map", ("next_id",))
        check_version(header, VERSION)
        scene = scene_from_table(document)
        if scene.gravity != DOWN:
            raise InputError("a map must have z up")
        objects = ObjectMap(max([whole_number(header["next_id"], "next_id"), *(item.id + 1 for item in scene.objects)]))
        layout = Layout.from_scene(scene)
        for index, (row, item) in enumerate(zip(document["objects"], scene.objects, strict=True)):
            with blaming(f"objects[{index}]"):
                objects.entries.append(_entry(replace(item, box=layout.box(index)), row.get("memory")))
    return objects, replace(scene, objects=())


def _entry(item: SceneObject, stored: Any) -> Entry:
    memory = fields(stored, "memory", (*COUNTS, "viewpoint", "heading", "views", "weight", "samples"))
    try:
        values = np.frombuffer(base64.b64decode(memory["samples"], validate=True), STORED).reshape(-1, MISSES)
    except (binascii.Error, TypeError, ValueError):
        values = np.empty((0, MISSES), STORED)
    if len(values) < 3 or not np.isfinite(values[:, :6]).all():
        raise InputError("its samples are damaged")
    samples = np.zeros((len(values), COLUMNS))
    samples[:, :MISSES] = values
    samples[:, XYZ] += item.box.center
    weight, views = max(1.0, number(memory["weight"], "weight")), max(1, whole_number(memory["views"], "views"))
    votes = NameVotes(item.names, item.names, weight, views) if item.names else NameVotes()
    entry = Entry(item.id, item.box, samples, votes, item.colours, str(memory.get("surface", "")))
    entry.first_seen, entry.last_seen = -np.inf, item.last_seen
    entry.viewpoint, entry.heading = (np.array(as_vector(memory[key], key)) for key in ("viewpoint", "heading"))
    entry.solid, entry.cut_off = bool(memory.get("solid")), bool(memory.get("cut_off"))
    for name in COUNTS:
        setattr(entry, name, whole_number(memory[name], name))
    return entry
