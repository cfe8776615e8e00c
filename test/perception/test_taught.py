import json
from dataclasses import replace

import numpy as np
import pytest

from vil3drel.core.errors import InputError
from vil3drel.perception.taught import MAX_STORED_VIEWS, TaughtObjects, TaughtView, taught_name

SIZE = (0.1, 0.05, 0.03)
A, B = np.eye(4)[:2]
LIKE_A = 0.88 * A + 0.475 * B


@pytest.fixture
def store(tmp_path):
    taught = TaughtObjects(str(tmp_path / "taught.json"))
    taught.add([TaughtView("pill box", "model", A, SIZE, ("red",))])
    return taught


def test_only_the_same_look_size_colour_and_model_are_recognised(store):
    def probability(**changes):
        return store.recognise(replace(TaughtView("", "model", LIKE_A, SIZE, ("white", "red")), **changes))[1]

    assert probability() > 0.9
    assert probability(embedding=(A + B) / 2**0.5) < 0.05
    assert probability(size=(0.4, 0.2, 0.1)) < 0.05
    assert probability(colours=("blue",)) < 0.2
    assert probability(model="another") == 0


def test_two_processes_see_each_others_changes_and_lose_none(store):
    other = TaughtObjects(str(store.path))
    assert other.add([TaughtView("keys", "model", B, SIZE)] * 25) == MAX_STORED_VIEWS
    assert store.add([TaughtView("pill box", "model", A, SIZE)]) == 2
    assert other.names == {"keys": MAX_STORED_VIEWS, "pill box": 2}
    other.forget("My Pill_Box")
    assert list(store.names) == ["keys"]
    with pytest.raises(InputError, match="Taught: keys"):
        store.forget("pill box")


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"version": 2, "views": []}', "version 2"), ('{"views": [{"name"', "JSON"), ('{"objects": []}', "no views")],
)
def test_a_file_that_cannot_be_read_is_never_overwritten(store, text, cause):
    store.path.write_text(text)
    with pytest.raises(InputError, match=cause):
        store.add([TaughtView("keys", "model", B, SIZE)])
    assert store.path.read_text() == text


def test_a_file_that_an_editor_saved_again(store):
    text = json.dumps(json.loads(store.path.read_text()), indent=2).replace("\n", "\r\n")
    store.path.write_bytes(text.replace("pill box", "Pill Box ").encode("utf-8-sig"))
    assert store.names == {"pill box": 1}


@pytest.mark.parametrize("text", ["", " ?! ", "x" * 100, "a\x00b"])
def test_what_is_no_name(text):
    with pytest.raises(InputError, match="a name must"):
        taught_name(text)
