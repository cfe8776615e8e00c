import csv
import json
import os
from random import Random

import numpy as np
import pytest
import torch

from vil3drel import InputError
from vil3drel.core.box import Box
from vil3drel.core.scene import UNNAMED, Scene, SceneObject
from vil3drel.training.corpus.reader import read_corpus
from vil3drel.training.corpus.records import RANK_PROBABILITIES, Corpus
from vil3drel.training.grounder.misnaming import Misnamer

SCAN = "scene0001_00"
RNG = np.random.default_rng(0)
XYZ = np.vstack([RNG.random((60, 3)), RNG.random((60, 3)) + np.array([3, 0, 0])]).astype(np.float32)
RGB = np.array([(200, 0, 0)] * 45 + [(0, 0, 200)] * 75, np.uint8)
LABELS = ["chair", "night_stand"]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


@pytest.fixture
def official(tmp_path):
    stem = tmp_path / "scans" / SCAN / SCAN
    properties = [f"property float {n}" for n in "xyz"] + [f"property uchar {n}" for n in ("red", "green", "blue")]
    rows = [" ".join(map(str, [x - 5, y, z, *rgb])) for (x, y, z), rgb in zip(XYZ, RGB, strict=True)]
    header = ["ply", "format ascii 1.0", "element vertex 120", *properties, "end_header"]
    write(stem.with_name(f"{SCAN}_vh_clean_2.ply"), "\n".join(header + rows) + "\n")
    write(stem.with_suffix(".txt"), "axisAlignment = 1 0 0 5 0 1 0 0 0 0 1 0 0 0 0 1\nsceneType = Office\n")
    write(stem.with_name(f"{SCAN}_vh_clean_2.0.010000.segs.json"), {"segIndices": [7] * 30 + [8] * 30 + [2] * 60})
    groups = [{"objectId": i, "label": LABELS[i], "segments": s} for i, s in enumerate([[7, 8], [2]])]
    write(stem.with_name(f"{SCAN}.aggregation.json"), {"segGroups": groups})
    write(tmp_path / "scannetv2_train.txt", "scene0000_00\n")
    write(tmp_path / "scannetv2_val.txt", f"{SCAN}\n")
    with (tmp_path / "nr3d.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(
            [
                ("scan_id", "target_id", "utterance", "tokens", "mentions_target_class"),
                (SCAN, 0, "the red chair", ["the", "red", "chair"], True),
                (SCAN, 0, "the red one", ["the", "red", "one"], False),
            ]
        )
    write(tmp_path / "ScanRefer_filtered_val.json", [{"scene_id": SCAN, "object_id": "1", "description": "a stand."}])
    return tmp_path


@pytest.fixture
def prepared(tmp_path):
    write(tmp_path / "scan_data/instance_id_to_name" / f"{SCAN}.json", LABELS)
    (tmp_path / "scan_data/pcd_with_global_alignment").mkdir()
    arrays = (XYZ, RGB, np.zeros(120), np.repeat([0, 1], 60))
    torch.save(arrays, tmp_path / "scan_data/pcd_with_global_alignment" / f"{SCAN}.pth")
    write(tmp_path / "annotations/splits/scannetv2_train.txt", "")
    write(tmp_path / "annotations/splits/scannetv2_val.txt", SCAN)
    for source, target, text in (("nr3d", 0, "the red chair"), ("scanrefer", 1, "a stand.")):
        row = {"scan_id": SCAN, "target_id": target, "utterance": text, "tokens": text.split()}
        write(tmp_path / "annotations/bert_tokenized" / f"{source}.jsonl", row)
    return tmp_path


@pytest.mark.parametrize("layout", ["official", "prepared"])
def test_scannet_layouts(layout, request):
    corpus = read_corpus(request.getfixturevalue(layout), points=True)
    chair, stand = corpus.scenes[SCAN].objects
    assert (chair.label, stand.label, chair.points.shape) == ("chair", "night stand", (60, 6))
    assert stand.box.center == pytest.approx((3.5, 0.5, 0.5), abs=0.05)
    assert [*chair.colours[0][0], chair.colours[0][1]] == pytest.approx([200, 0, 0, 0.75], abs=0.01)
    said = {(u.source, u.text, u.targets) for u in corpus.select("test")}
    assert said == {("nr3d", "the red chair", (0,)), ("scanrefer", "a stand.", (1,))}


def test_pickled_code_in_prepared_data_is_not_run(prepared):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(prepared / "ran"),)

    torch.save(MakesAFolder(), prepared / "scan_data/pcd_with_global_alignment" / f"{SCAN}.pth")
    with pytest.raises(InputError, match="more than arrays"):
        read_corpus(prepared)
    assert not (prepared / "ran").exists()


@pytest.fixture
def own(tmp_path):
    rows = [{"id": 4 + i, "label": "mug", "center": [i, 0, 1], "size": [0.1] * 3} for i in range(2)]
    write(tmp_path / "desk.json", {"objects": rows})
    return tmp_path


def test_own_sentences_as_windows_saves_them(own):
    lines = [
        '{"Scene": "desk.json", "sentence": "my mug", "targets": 5}',
        "",
        '{"scene": "desk.json", "sentence": "a cat", "targets": []}',
    ]
    (own / "sentences.jsonl").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    corpus = read_corpus(own)
    assert [(u.text, u.targets) for u in corpus.select("train")] == [("my mug", (5,)), ("a cat", ())]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"scene": "desk.json", "sentence": "my mug", "targets": [9]}', "no object with id 9"),
        ('{"scene": "desk.json", "sentence": "my mug"}', "has no targets"),
        ('{"scene": "desk.json",', "line 1: not valid JSON"),
    ],
)
def test_a_bad_line_names_its_cause(own, line, cause):
    write(own / "sentences.jsonl", line)
    with pytest.raises(InputError, match=cause):
        read_corpus(own)


def test_the_benchmark_tables_are_read_whole(data_dir):
    corpus = read_corpus(data_dir / "referit")
    assert [len(corpus.select("test", name)) for name in ("nr3d", "sr3d", "scanrefer")] == [7485, 17726, 7299]
    assert not {u.scene_id for u in corpus.select("train")} & {u.scene_id for u in corpus.select("test")}


def test_misnaming_keeps_to_the_classifiers_names_and_makes_it_less_reliable():
    def scene(*names):
        return Scene(tuple(SceneObject(i, Box((i, 0, 0), (1, 1, 1)), own) for i, own in enumerate(names)))

    true = scene(*[((label, 1.0),) for label in ("chair", "table", "harp") * 20])
    guesses = (("chair", "table", UNNAMED), ("table", "chair", UNNAMED), (UNNAMED, "chair", "table")) * 20
    predicted = scene(*[tuple(zip(ranked, RANK_PROBABILITIES, strict=False)) for ranked in guesses])
    misnamer, rng = Misnamer(Corpus({"a": true}, {"a": "train"}, predicted={"a": predicted})), Random(0)
    drawn = [misnamer.names(rng, "a") for _ in range(200)]
    right = [names[0][0] == ranked[0] for draw in drawn for names, ranked in zip(draw, guesses, strict=True)]
    assert sum(right) / len(right) == pytest.approx(RANK_PROBABILITIES[0], abs=0.04)
    assert {name for draw in drawn for names in draw for name, _ in names} == {"chair", "table", UNNAMED}
