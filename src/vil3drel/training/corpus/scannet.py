"""ScanNet with Nr3D, Sr3D and ScanRefer, as officially released and as ViL3DRel's authors prepared them."""

import ast
import csv
import pickle
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rich.progress import track

from vil3drel.core.box import Box
from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Array, Vector, as_vector, transform_points
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.grounding.scene_arrays import CLOUD_POINTS, MAX_COLOURS
from vil3drel.inputs.cloud_formats import read_records
from vil3drel.inputs.json_file import blaming, read_json
from vil3drel.inputs.object_table import plain_name
from vil3drel.training.corpus.records import Corpus, Utterance
from vil3drel.training.corpus.tables import read_rows

MAX_REFERIT_TOKENS = 24  # Nr3D and Sr3D are scored on sentences up to this long that name the target's class
Instances = tuple[Array, list[tuple[int, str, Array]]]  # points with RGB (n, 6), and (id, label, which points)


def colour_mixture(rgb: Array) -> tuple[tuple[Vector, float], ...]:
    """The paper's dominant colours: the means and weights of three Gaussians."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    if len(rgb) < MAX_COLOURS:
        return ((as_vector(rgb.mean(axis=0)), 1.0),)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # an object may have fewer than three colours
        mixture = GaussianMixture(MAX_COLOURS, random_state=0).fit(rgb.astype(float))
    return tuple((as_vector(mixture.means_[i]), float(mixture.weights_[i])) for i in np.argsort(-mixture.weights_))


def _scene(instances: Instances, keep_points: bool) -> Scene:
    cloud, objects = instances[0], []
    for id_, label, chosen in instances[1]:
        if len(points := cloud[chosen]):
            low, high = points[:, :3].min(axis=0), points[:, :3].max(axis=0)
            sample = np.random.default_rng(0).permutation(points)[:CLOUD_POINTS].astype(np.float32)
            box, names = Box((low + high) / 2, high - low), ((plain_name(label), 1.0),)
            objects.append(
                SceneObject(id_, box, names, colour_mixture(sample[:, 3:]), points=sample if keep_points else None)
            )
    return Scene(tuple(objects))


def _official_scan(folder: Path, scan: str) -> Instances:
    stem = folder / "scans" / scan / scan
    vertices = read_records(Path(f"{stem}_vh_clean_2.ply"))[0].ravel()
    cloud = np.column_stack([vertices[name] for name in ("x", "y", "z", "red", "green", "blue")]).astype(float)
    for line in Path(f"{stem}.txt").read_text(encoding="utf-8-sig").splitlines():
        if line.startswith("axisAlignment"):
            cloud[:, :3] = transform_points(np.array(line.split("=")[1].split(), float).reshape(4, 4), cloud[:, :3])
    segments = np.array(read_json(Path(f"{stem}_vh_clean_2.0.010000.segs.json"))["segindices"])
    groups = read_json(Path(f"{stem}.aggregation.json"))["seggroups"]
    return cloud, [(group["objectid"], group["label"], np.isin(segments, group["segments"])) for group in groups]


def _prepared_scan(folder: Path, scan: str) -> Instances:
    import torch

    rebuild = np.empty(0).__reduce__()[0]
    allowed: list[Any] = [(rebuild, f"numpy.{core}.multiarray._reconstruct") for core in ("core", "_core")]
    allowed += [np.ndarray, np.dtype, *{type(np.dtype(code)) for code in "bBhHiIlLqQfd"}]
    with torch.serialization.safe_globals(allowed):
        try:
            xyz, rgb, _, ids = torch.load(
                folder / "scan_data/pcd_with_global_alignment" / f"{scan}.pth", weights_only=True
            )
        except (pickle.UnpicklingError, RuntimeError) as error:
            raise InputError("its .pth file is damaged or holds more than arrays, so it was not loaded") from error
    labels = read_json(folder / "scan_data/instance_id_to_name" / f"{scan}.json")
    return np.hstack([xyz, rgb]).astype(float), [(i, label, ids == i) for i, label in enumerate(labels)]


def _official_sentences(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for path in sorted(folder.iterdir()):
        name = path.name.lower()
        if name in ("nr3d.csv", "sr3d.csv"):
            with path.open(encoding="utf-8-sig", newline="") as file:
                for row in csv.DictReader(file):
                    named = row["mentions_target_class"].lower() == "true"
                    if named and len(ast.literal_eval(row["tokens"])) <= MAX_REFERIT_TOKENS:
                        yield name[:4], row | {"anchor_ids": ast.literal_eval(row.get("anchor_ids") or "[]")}
        elif name in ("scanrefer_filtered_train.json", "scanrefer_filtered_val.json"):
            for row in read_json(path):
                yield (
                    "scanrefer",
                    {"scan_id": row["scene_id"], "target_id": row["object_id"], "utterance": row["description"]},
                )


def _prepared_sentences(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for source in ("nr3d", "sr3d", "scanrefer"):
        for row in read_rows(folder / "annotations/bert_tokenized" / f"{source}.jsonl"):
            if source == "scanrefer" or len(row["tokens"]) <= MAX_REFERIT_TOKENS:
                yield source, row


def _read(
    folder: Path, rows: Iterator[tuple[str, dict[str, Any]]], read_scan: Callable[[Path, str], Instances], points: bool
) -> Corpus:
    corpus = Corpus()
    for split in ("train", "val"):
        listing = next(
            (
                path
                for where in (".", "annotations/splits")
                if (path := folder / where / f"scannetv2_{split}.txt").exists()
            ),
            None,
        )
        if listing is None:
            raise InputError(f"it needs ScanNet's list of {split} scans, scannetv2_{split}.txt")
        corpus.splits |= dict.fromkeys(listing.read_text(encoding="utf-8-sig").split(), split)
    for source, row in rows:
        if (scan := row["scan_id"]) in corpus.splits:
            ids = (int(row["target_id"]),), tuple(map(int, row.get("anchor_ids") or ()))
            corpus.utterances.append(Utterance(source, scan, corpus.splits[scan], row["utterance"], *ids))
    for scan in track(sorted({utterance.scene_id for utterance in corpus.utterances}), "Reading scans", transient=True):
        with blaming(scan):
            corpus.scenes[scan] = _scene(read_scan(folder, scan), points)
    return corpus


def read_official(folder: Path, points: bool) -> Corpus:
    return _read(folder, _official_sentences(folder), _official_scan, points)


def read_prepared(folder: Path, points: bool) -> Corpus:
    return _read(folder, _prepared_sentences(folder), _prepared_scan, points)
