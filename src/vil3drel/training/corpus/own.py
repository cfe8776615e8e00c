"""Users' own scenes and sentences, and datasets from the simulator."""

from pathlib import Path

from vil3drel.core.errors import InputError
from vil3drel.core.layout import Viewpoint
from vil3drel.inputs.json_file import blaming, fields, items, whole_number
from vil3drel.inputs.object_table import read_table
from vil3drel.training.corpus.records import Corpus, Utterance
from vil3drel.training.corpus.tables import read_rows

SENTENCES = "sentences.jsonl"


def read_own(folder: Path, points: bool) -> Corpus:
    """Each line is {"scene": an object table's path, "sentence", "targets": every id that it fits, "split"}."""
    corpus = Corpus()
    for row in read_rows(folder / SENTENCES):
        with blaming(f"{SENTENCES}, {row.get('sentence', row)!r:.60}"):
            row = fields(row, "the line", ("scene", "sentence", "targets"))
            name, split = str(row["scene"]).replace("\\", "/"), str(row.get("split", "train")).strip().lower()
            if split not in ("train", "test"):
                raise InputError(f"split must be train or test, not {split!r}")
            if name not in corpus.scenes:
                corpus.scenes[name] = read_table(folder / name)
            if corpus.splits.get(name) != "train":
                corpus.splits[name] = split
            scene, given = corpus.scenes[name], row["targets"]
            targets = tuple(
                whole_number(id_, "a target") for id_ in items([given] if isinstance(given, int) else given, "targets")
            )
            if unknown := set(targets) - {item.id for item in scene.objects}:
                raise InputError(f"{name} has no object with id {unknown.pop()}")
            if not scene.objects or not str(row["sentence"]).strip():
                raise InputError("the sentence is empty, or its scene is")
            viewpoint = Viewpoint.of_camera(scene.observer, scene.gravity) if scene.observer else None
            corpus.utterances.append(Utterance("own", name, split, str(row["sentence"]), targets, (), viewpoint, True))
    return corpus


def read_simulated(folder: Path, points: bool) -> Corpus:
    from vil3drel.sim.dataset.reader import grounding_examples

    corpus = Corpus()
    for part, split in (("train", "train"), ("valid", "train"), ("test", "test")):
        name = ""
        for scene, text, targets, viewpoint in grounding_examples(folder, part):
            if corpus.scenes.get(name) is not scene:
                name = f"{part}-{len(corpus.scenes)}"
                corpus.scenes[name], corpus.splits[name] = scene, split
            corpus.utterances.append(Utterance("simulated", name, split, text, targets, (), viewpoint, True))
    return corpus
