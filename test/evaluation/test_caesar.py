import subprocess
import sys

import pytest

from vil3drel import Grounder
from vil3drel.evaluation.caesar import CUES, VERIFIED, FromPixels, cases, evaluate_product, from_truth
from vil3drel.sim.dataset.reader import read_dataset


def run(*arguments):
    return subprocess.run([sys.executable, "-m", "vil3drel", *map(str, arguments)], capture_output=True, text=True)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("caesar")
    options = ["--preset", "verification", "--seed", 5, "--scenes", 6, "--views", "exo", "--workers", 1, "--no-report"]
    assert run("simulate", "--out", folder, *options).returncode == 0
    return folder


def test_each_cue_has_as_many_matches_as_mismatches(dataset):
    for recording in read_dataset(dataset):
        for cue in CUES:
            labels = [same for _, _, same in cases(recording, cue)]
            assert 2 * sum(labels) == len(labels) > 0


def test_words_are_verified_against_true_people_and_those_found_in_pixels(dataset):
    grounder, recordings = Grounder(device="cpu"), list(read_dataset(dataset))
    assert evaluate_product(grounder, recordings, from_truth, ["both"]).share("both", VERIFIED) > 0.85
    true_objects = iter(recording.scene for recording in recordings)
    seen = FromPixels(lambda frame: next(true_objects))
    assert evaluate_product(grounder, recordings, seen, ["both"]).share("both", VERIFIED) > 0.8


def test_the_command_prints_the_table_and_refuses_an_unknown_cue(dataset):
    assert "ambiguous words settled" in run("evaluate", "caesar", dataset, "--no-pixels").stdout
    refused = run("evaluate", "caesar", dataset, "--cues", "nod")
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1) and "choose from none, gaze" in refused.stderr
