import pytest
from typer.testing import CliRunner

from vil3drel.cli.main import collect_commands

DEPTH = "/camera/depth/image_raw"


@pytest.fixture
def doctor(messages, made, tmp_path):
    """Examines a bag of three moments, each passed through `change`."""

    def run(change, *options):
        moments = [change(messages.camera(made, stamp), stamp) for stamp in (5.0, 5.2, 5.4)]
        bag = messages.bag(tmp_path / "my bag", *moments)
        return CliRunner().invoke(collect_commands("vil3drel.cli"), ["doctor", str(bag), *options])

    return run


def test_a_sound_bag_gets_its_commands_and_each_models_device(doctor, tmp_path):
    result = doctor(lambda moment, _: moment, "--device", "cpu")
    assert result.exit_code == 0, result.output
    assert "16UC1, 320x240, 5 Hz" in result.output and "objects are mapped in map" in result.output
    assert result.output.count("runs on cpu") >= 3
    assert f"depth:={DEPTH} " in result.output and "use_sim_time:=true" in result.output
    assert f"ros2 bag play '{tmp_path}/my bag' --clock" in result.output


def test_no_tf_is_only_a_note(doctor):
    result = doctor(lambda moment, _: {topic: moment[topic] for topic in list(moment)[1:]}, "--no-models")
    assert result.exit_code == 0 and "no TF has arrived" in result.output


@pytest.mark.parametrize(
    ("scale", "late_s", "cause"), [(1000, 0, "must be in metres"), (0, 0, "lens covered"), (1, 9, "s apart")]
)
def test_a_fault_is_named(doctor, messages, made, scale, late_s, cause):
    def change(moment, stamp):
        return moment | {DEPTH: messages.image(made.depth_m * scale, "32FC1", stamp=stamp + late_s)}

    result = doctor(change, "--no-models")
    assert result.exit_code == 1 and cause in result.output and "Start with" not in result.output
