import pytest

from vil3drel.core.errors import InputError
from vil3drel.sim.dataset.config import DatasetConfig, presets, read_config

CLEAN = "scenes: 12\nseed: 10\nviews: [ego, top]\nvideo_fps: 10\nnoise: true\nsettings: [onlyGaze, wrongGaze]\n"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "mine.yaml").write_bytes(text.encode(encoding))
    return read_config(tmp_path / "mine.yaml")


def test_the_commented_file_states_every_default_and_the_presets_load():
    assert read_config("default") == DatasetConfig()
    assert all(f"\n{name}:" in presets()["default"].read_text() for name in vars(DatasetConfig()))
    large, extra = read_config("CAESAR-L"), read_config("caesar-xl")
    assert (large.width, large.height, large.video, large.video_fps, large.skeleton) == (480, 320, True, 15, True)
    assert (extra.width, extra.height, extra.video, len(extra.settings)) == (720, 480, False, 5)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.upper(), "utf-16"),
        (CLEAN.replace("seed: 10", "seed: 010").replace("12", '"12"').replace("true", "Yes"), "utf-8"),
        (CLEAN.replace("[ego, top]", "top, ego").replace("video_fps", "video-fps"), "utf-8"),
        (CLEAN.replace("[onlyGaze, wrongGaze]", "\n  - wrong_gaze\n  - only_gaze"), "utf-8"),
    ],
)
def test_a_file_as_people_type_it_means_the_same(tmp_path, text, encoding):
    expected = DatasetConfig(12, 10, views=("ego", "top"), video_fps=10, noise=True, settings=("onlyGaze", "wrongGaze"))
    assert read(tmp_path, text, encoding) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("scens: 3", "no setting 'scens'. There are: scenes"),
        ("scenes: 1,000", "scenes must be a whole number"),
        ("scenes: 0", "scenes must be from 1"),
        ("seed: 1\nSeed: 2", "seed is set twice"),
        ("noise: maybe", "true or false"),
        ("splits: [80, 10, 10]", "add up to 1"),
        ("views: [side]", "There are: ego, exo, top"),
        ("scenes: [", "not valid YAML"),
        ("", "must hold settings"),
        ("self: 1", "no setting 'self'"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=f"mine.yaml: .*{message}"):
        read(tmp_path, text)


def test_meshes_are_found_beside_the_file(tmp_path):
    assert read(tmp_path, "meshes: My Things").meshes == tmp_path / "My Things"
