import json
import shutil

import numpy as np
import pytest
from PIL import Image

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import transform_points
from vil3drel.evaluation.dataset_audit import audit_dataset, text_only_accuracy
from vil3drel.inputs.frame_folder import read_frame
from vil3drel.sim.dataset.config import DatasetConfig
from vil3drel.sim.dataset.layout import split_of
from vil3drel.sim.dataset.reader import grounding_examples, read_dataset, samples
from vil3drel.sim.dataset.report import write_report
from vil3drel.sim.dataset.writer import write_dataset
from vil3drel.sim.settings import Setting

BOTH = Setting.BOTH_GAZE_GESTURE


def edited(dataset, tmp_path, change):
    """A copy of the first scene, whose data.json `change` has edited."""
    path = shutil.copytree(dataset / "scene_0000000", tmp_path / "scene") / "data.json"
    data = json.loads(path.read_text())
    change(data)
    path.write_text(json.dumps(data))
    return tmp_path


def test_what_is_read_is_the_trial_that_was_written(dataset, trials):
    for recording, shown in zip(read_dataset(dataset), trials, strict=False):
        assert recording.settings == list(Setting)
        assert recording.indicated(Setting.WRONG_GAZE) not in (None, recording.target)
        assert [item.box for item in recording.scene.objects if item.id == 1] == [shown.tabletop.table.box]
        assert len(recording.sentences) == len(recording.absent_sentences) == 12
    matches = [sample.matches for sample in samples(dataset)]
    assert len(matches) == 3 * 8 * 12 and np.mean(matches) == 0.5


def test_a_still_is_a_frame_folder_that_agrees_with_the_annotations(dataset):
    recording = next(read_dataset(dataset))
    folder = recording.image(BOTH, "exo").parent
    frame, mask = read_frame(folder), np.asarray(Image.open(folder / "instances.png"))
    points = transform_points(frame.camera_to_world, frame.camera.unproject(frame.depth_m))
    for item in (item for item in recording.scene.objects if item.id in recording.names):
        local = (points[mask == item.id] - item.box.center) @ item.box.rotation
        assert (np.abs(local) < np.divide(item.box.size, 2) + 0.003).all()
    assert np.linalg.norm(points[mask == 255] - recording.cues(BOTH).fingertip, axis=1).min() < 0.03
    bones = np.asarray(Image.open(folder.with_name("canonical_frame_skeletal") / "skeleton.png")).max(2) > 128
    assert bones[:70].sum() > 40 and (mask[:70][bones[:70]] == 255).mean() > 0.85


def test_grounding_examples_give_scene_sentence_targets_and_viewpoint(dataset):
    examples = list(grounding_examples(dataset))
    assert len(examples) == 72 and sum(not ids for _, _, ids, _ in examples) == 36
    for scene, sentence, ids, _ in examples:
        assert all(item.label in sentence for item in scene.objects if item.id in ids)
    assert {np.sign(viewpoint.forward[1]) for *_, viewpoint in examples} == {-1, 1}


def test_splits_have_their_shares_and_do_not_change_as_scenes_are_added():
    splits = [split_of(index, (0.6, 0.2, 0.2)) for index in range(100)]
    assert [splits.count(name) for name in ("train", "valid", "test")] == pytest.approx([60, 20, 20], abs=2)


def test_our_files_read_the_same_from_the_released_fields_alone(dataset, tmp_path):
    def strip(data):
        for key in ("version", "split", "sentences", "absent_sentences", "scene", "viewpoints"):
            del data[key]
        for camera in (data[setting.key][f"{view}_cam"] for setting in Setting for view in ("ego", "exo", "top")):
            del camera["boxes"]

    ours, theirs = next(read_dataset(dataset)), next(read_dataset(edited(dataset, tmp_path, strip)))
    assert {(s.text, s.template, s.perspective) for s in theirs.sentences} == {
        (s.text, s.template, s.perspective) for s in ours.sentences
    }
    assert theirs.boxes(BOTH, "ego") == ours.boxes(BOTH, "ego")
    assert theirs.boxes(BOTH, "top") == ours.boxes(Setting.ONLY_OBJECTS, "top")
    with pytest.raises(InputError, match="no 3D boxes"):
        next(grounding_examples(tmp_path))


def test_caesar_xl_spellings_upside_down_boxes_and_broken_scenes(tmp_path, caplog):
    def row(id_, name, kind, colour):
        corners = {"exo_view_object_start_point": {"x": 10, "y": 100}, "exo_view_object_end_point": {"x": 50, "y": 160}}
        return {"object_id": id_, "object_name": name, "object_type": kind, "object_color": {"name": colour}} | corners

    data = {
        "objects": [
            row(-712, "Beer Can2", "chosen", "pink"),
            row(-9, "Beer Can1", "other", "cyan"),
            row(-4, "Hat", "ref", "red"),
        ],
        "instructions": {
            "template_1_1": {"instruction_string_2": "the  Beer Can2", "non_existence_string": "the Kettle"},
            "template_1_2": {"instruction_string_1": "the pink Beer Can2"},
        },
        "only_gaze": {},
        "wrong_gaze_and_gesture": {
            "wrong_object_id": 2,
            "ego_view_object_start_point": {"x": 1, "y": 2},
            "ego_view_object_end_point": {"x": 3, "y": 4},
        },
    }
    scene, wrong = tmp_path / "5.9.2022.2.53.18.AM_2827", Setting.WRONG_GAZE_GESTURE
    for view in ("ego", "exo"):
        (folder := scene / f"wrong_gaze_and_gesture/{view}_view/canonical_frame").mkdir(parents=True)
        Image.new("RGB", (720, 480)).save(folder / "0042.png")
    (scene / "data.json").write_bytes(json.dumps(data, indent=1).replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "cut_short").mkdir()
    (tmp_path / "cut_short/data.json").write_text('{"objects": [')

    (recording,) = read_dataset(tmp_path)
    assert "cut_short" in caplog.text
    assert recording.settings == [wrong] and recording.indicated(wrong) == -4
    assert [(s.text, s.ambiguous) for s in recording.sentences] == [
        ("the beer can", True),
        ("the pink beer can", False),
    ]
    assert [sentence.text for sentence in recording.absent_sentences] == ["the kettle"]
    assert recording.image(wrong, "exo").name == "0042.png"
    assert recording.boxes(wrong, "exo")[-712] == (10, 320, 50, 380)
    assert recording.boxes(wrong, "ego") == {-712: (1, 476, 3, 478)}
    assert write_report(tmp_path)["samples"] == {"wrongGazeGesture": 2}


def test_a_folder_that_is_no_dataset_or_a_newer_one_is_refused(dataset, tmp_path):
    with pytest.raises(InputError, match="not a CAESAR dataset"):
        next(read_dataset(tmp_path))
    with pytest.raises(InputError, match="format version 9"):
        next(read_dataset(edited(dataset, tmp_path, lambda data: data.update(version=9))))


def test_the_report_has_counts_plots_and_a_contact_sheet(dataset, tmp_path):
    summary = write_report(dataset, tmp_path)
    assert summary["templates"] == {"1": 3, "2": 3, "3": 12, "4": 6, "5": 12}
    assert summary["perspectives"] == {"ego": 15, "exo": 15, "neutral": 6}
    assert Image.open(tmp_path / "contact_sheet.jpg").width == 1200
    assert np.asarray(Image.open(tmp_path / "figure3.png")).std() > 10


def test_an_independent_check_finds_no_fault_and_no_shortcut(dataset, tmp_path):
    rendered = audit_dataset(dataset)
    assert rendered.faults == [] and rendered.masks == 6
    write_dataset(DatasetConfig(scenes=60, seed=4, views=()), tmp_path, workers=1)
    audit = audit_dataset(tmp_path)
    assert audit.faults == [] and audit.sentences == 60 * 24
    assert audit.text_only["all"] == pytest.approx(0.5, abs=0.05)


def test_the_check_catches_planted_faults(dataset, tmp_path):
    def spoil(data):
        data["viewpoints"] = {"ego": data["viewpoints"]["exo"], "exo": data["viewpoints"]["ego"]}
        data["scene"]["objects"][0]["center"][2] += 0.01
        data["absent_sentences"][0]["text"] = data["sentences"][0]["text"]
        data["wrong_gaze"]["wrong_object_id"] = [row["object_type"] for row in data["objects"]].index("chosen")

    faults = "\n".join(audit_dataset(edited(dataset, tmp_path, spoil)).faults)
    for expected in ("is not true of the target", "not on the table", "something that is there", "too near the target"):
        assert expected in faults
    assert (
        text_only_accuracy([(scene, f"the {word}", word == "mug") for scene in range(8) for word in ("mug", "hat")])
        == 1
    )
