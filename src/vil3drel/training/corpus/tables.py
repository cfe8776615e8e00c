"""The benchmarks as gzipped JSON Lines tables: boxes, labels and mean colours, and optionally objects' points."""

import codecs
import gzip
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from vil3drel.core.box import Box
from vil3drel.core.scene import UNNAMED, Scene, SceneObject
from vil3drel.inputs.json_file import blaming, fields, parse_json
from vil3drel.training.corpus.records import RANK_PROBABILITIES, Corpus, Utterance

_SENTENCE_TABLES = {"nr3d": "nr3d", "nr3d_linked": "nr3d", "sr3d": "sr3d", "scanrefer": "scanrefer"}


def read_rows(path: Path) -> list[dict[str, Any]]:
    """The rows of a JSON Lines file, gzipped or not, or none if there is no such file."""
    if not path.is_file():
        return []
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    rows = []
    for number, line in enumerate(data.removeprefix(codecs.BOM_UTF8).splitlines(), 1):
        if line.strip():
            with blaming(f"{path}, line {number}"):
                rows.append(fields(parse_json(line), "a line"))
    return rows


def _object(row: dict[str, Any]) -> SceneObject:
    colour = ((row.get("mean_rgb") or row["median_rgb"], 1.0),)
    # A detector's score is for the instance. Its label is right about as often as a classifier's first.
    names = ((_label(row["label"]), RANK_PROBABILITIES[0] * row["score"] if "score" in row else 1.0),)
    return SceneObject(row["id"], Box(row["center"], row["size"]), names, colour)


def _label(name: str) -> str:
    return UNNAMED if name.startswith("other") else name


def _with_points(scene: Scene, path: Path) -> Scene:
    with np.load(path) as file:
        points, offsets = file["points_u8"], file["offsets"]
        spans = zip(file["object_id"], file["box_min"], file["box_max"], offsets[:-1], offsets[1:], strict=True)
        clouds = {
            i: (low + points[a:b] / 255 * (high - low)).astype(np.float32) for i, low, high, a, b in spans if b > a
        }
    return replace(scene, objects=tuple(replace(o, points=clouds[o.id]) for o in scene.objects if o.id in clouds))


def read_tables(folder: Path, points: bool) -> Corpus:
    """With `points`, only the scans and objects that have points are kept."""
    corpus = Corpus()
    for row in read_rows(folder / "scenes.jsonl.gz"):
        scan, cloud = row["scan_id"], folder / "object_points" / f"{row['scan_id']}.npz"
        if not points or cloud.exists():
            scene = Scene(tuple(map(_object, row["objects"])))
            corpus.scenes[scan], corpus.splits[scan] = _with_points(scene, cloud) if points else scene, row["split"]
    for row in read_rows(folder / "pred_labels.jsonl.gz"):
        if row["scan_id"] in corpus.scenes:
            scene = corpus.scenes[row["scan_id"]]
            names = {
                o["id"]: tuple(zip(map(_label, o["top5"]), RANK_PROBABILITIES, strict=False)) for o in row["objects"]
            }
            objects = tuple(replace(o, names=names.get(o.id, ())) for o in scene.objects)
            corpus.predicted[row["scan_id"]] = replace(scene, objects=objects)
    for row in read_rows(folder / "proposals_val.jsonl.gz"):
        corpus.detected[row["scan_id"]] = Scene(tuple(map(_object, row["objects"])))

    corpus.utterances = [
        Utterance(
            source,
            row["scan_id"],
            row["split"],
            row["utterance"],
            (row["target_id"],),
            tuple(row.get("anchor_ids") or ()),
            easy=row.get("easy", row.get("unique")),
        )
        for table, source in _SENTENCE_TABLES.items()
        for row in read_rows(folder / f"{table}.jsonl.gz")
    ]
    return corpus
