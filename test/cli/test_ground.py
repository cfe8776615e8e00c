"""`ground`, `segment` and `prepare`, as a user calls them."""

import hashlib
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import vil3drel
from vil3drel import Box, Cues, Grounder, Scene, SceneObject
from vil3drel.cli.main import main
from vil3drel.grounding.dialogue import take_turn
from vil3drel.inputs.frame_folder import write_frame
from vil3drel.pipeline.cache_repair import remove_damaged_downloads
from vil3drel.pipeline.record import Request, read_request, request_file, save_request
from vil3drel.pipeline.rehearsal import TABLE, THINGS, view_of_blocks

GEOMETRY = ("--namer", "none", "--segmenter", "none", "--device", "cpu")
FRAME = view_of_blocks(TABLE + THINGS, (0, -1.0, 1.3))
MUGS = Scene(
    tuple(
        SceneObject(id_, Box((x, 1, 0.8), (0.11, 0.09, 0.1)), (("mug", 1.0),), ((rgb, 1.0),))
        for id_, x, rgb in ((1, -0.3, (200, 25, 25)), (2, 0.3, (240, 240, 240)))
    )
)


@pytest.fixture
def run(monkeypatch, capsys):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["vil3drel", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return call


@pytest.fixture
def folder(tmp_path):
    write_frame(tmp_path / "frame", FRAME)
    return tmp_path / "frame"


def untimed(lines):
    return [json.loads(line) | {"elapsed_s": 0} for line in lines.splitlines()]


def test_a_segmented_table_gives_the_same_answers_as_its_frame(run, folder, tmp_path):
    sentences, picture = ("the red thing", "the box left of the green one", "the elephant"), tmp_path / "answers.png"
    status, direct, _ = run("ground", folder, *sentences, "--json", "--picture", picture, *GEOMETRY)
    assert status == 0 and len(untimed(direct)) == 3 and np.asarray(Image.open(picture)).std() > 10
    (tmp_path / "table.json").write_text(run("segment", folder, "--json", *GEOMETRY)[1])
    assert untimed(run("ground", tmp_path / "table.json", *sentences, "--json", "--device", "cpu")[1]) == untimed(
        direct
    )


def test_masks_hold_the_ids_of_the_table(run, folder, tmp_path):
    table = json.loads(run("segment", folder, "--json", "--masks", tmp_path / "ids.png", *GEOMETRY)[1])
    mask, rows = np.asarray(Image.open(tmp_path / "ids.png")), {row["id"]: row for row in table["objects"]}
    assert mask.dtype == np.uint16 and len(np.unique(mask)) == len(THINGS) + 1
    for box, rgb in THINGS:
        id_ = np.bincount(mask[(rgb == FRAME.color).all(axis=2)]).argmax()
        assert np.allclose(rows[id_]["center"], box.center, atol=0.02)


@pytest.mark.parametrize(
    ("damage", "sentence", "cause"),
    [
        (lambda folder: folder.rename(folder.with_name("elsewhere")), "the mug", "no such file or folder"),
        (lambda folder: (folder / "depth.png").unlink(), "the mug", "has no depth.png"),
        (lambda folder: (folder / "camera.json").write_text('{"fx": 5'), "the mug", "camera.json: not valid JSON"),
        (lambda folder: Image.new("RGB", (64, 48)).save(folder / "color.jpg"), "the mug", "colour is 64x48 but depth"),
        (lambda folder: None, " ", "empty"),
        (lambda folder: None, "mug " * 250_000, "the limit is 1,000"),
    ],
    ids=["no folder", "no depth", "broken camera.json", "sizes differ", "empty sentence", "huge sentence"],
)
def test_bad_input_gives_one_line_and_status_2(damage, sentence, cause, run, folder):
    damage(folder)
    status, printed, error = run("ground", folder, sentence)
    assert (status, printed, error.count("\n")) == (2, "", 1) and cause in error


@pytest.mark.parametrize(
    ("earlier", "sentence", "cues"),
    [("", "that mug", (Cues((0, 0, 1.6), (0.15, 0.5, 1.2)),)), ("that one", "the second one", ())],
    ids=["with a gesture", "in a dialogue"],
)
def test_a_saved_request_replays(earlier, sentence, cues, run, tmp_path):
    grounder = Grounder(device="cpu")
    exchange = take_turn(grounder, MUGS, earlier, (), None)[1] if earlier else None
    assert bool(exchange) == bool(earlier)
    answer = take_turn(grounder, MUGS, sentence, cues, exchange)[0].answer
    request = Request(sentence, MUGS, cues, answer=answer, model_version=grounder.scorer.version, exchange=exchange)
    saved = save_request(tmp_path / "wrong", request)
    status, printed, remarks = run("ground", saved, "--json", "--device", "cpu")
    assert (status, remarks) == (0, "") and untimed(printed) == [replace(answer, elapsed_s=0).to_dict()]
    assert [path.name for path in saved.iterdir()] == ["request.json"]


def test_a_request_keeps_its_frame_and_never_replaces_another(tmp_path):
    first, second = (save_request(tmp_path / "wrong", Request(text, MUGS, reading=FRAME)) for text in ("one", "two"))
    assert [read_request(request_file(folder)).sentence for folder in (first, second)] == ["one", "two"]
    assert np.array_equal(read_request(request_file(second)).reading.depth_m, FRAME.depth_m)


def test_only_a_damaged_download_is_removed(tmp_path):
    blobs = tmp_path / "models--some--model" / "blobs"
    blobs.mkdir(parents=True)
    whole, cut = (blobs / hashlib.sha256(data).hexdigest() for data in (b"weights", b"more weights"))
    whole.write_bytes(b"weights")
    cut.write_bytes(b"more")
    assert remove_damaged_downloads(["some/model"], tmp_path) == [cut] and list(blobs.iterdir()) == [whole]


def test_a_damaged_compiled_routine_is_made_again(tmp_path):
    script = tmp_path / "use.py"
    script.write_text(
        "from vil3drel.pipeline.cache_repair import mending_numba\n"
        "from vil3drel.pipeline.standoff import _gap\n"
        "import numpy\n"
        "print(mending_numba(lambda: _gap(3.0, 0.0, numpy.array([0, 0, 1, 1, 1, 0.0]))))\n"
    )
    package = shutil.copytree(
        Path(vil3drel.__file__).parent, tmp_path / "vil3drel", ignore=shutil.ignore_patterns("__pycache__", "assets")
    )
    for damaged in (False, True):
        done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
        assert (done.stdout, "damaged" in done.stderr) == ("2.0\n", damaged)
        (compiled,) = package.rglob("*.nbc")
        compiled.write_bytes(compiled.read_bytes()[:100])
