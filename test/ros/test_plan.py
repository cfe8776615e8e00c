import pytest

from vil3drel import InputError
from vil3drel.inputs.topics import find_cameras
from vil3drel.ros.plan import camera_arguments, parse_arguments, plan, preset_topics, read_config


def test_the_default_is_two_nodes_on_their_own_topics():
    nodes = plan()
    assert [(node.namespace, node.name) for node in nodes] == [("/vil3drel", "perception"), ("/vil3drel", "grounder")]
    assert not any(node.remappings for node in nodes)


def test_arguments_reach_the_nodes_that_use_them():
    words = ["camera:=RealSense", "depth:=/own", "fixed_frame:=odom", "model:=scannet", "use_sim_time:=True", "rviz:=1"]
    perception, grounder, rviz = plan(**parse_arguments(words))
    assert perception.remappings["color/image_raw"] == "/camera/camera/color/image_raw"
    assert perception.remappings["depth/image_raw"] == "/own"
    assert perception.parameters == {"use_sim_time": True, "fixed_frame": "odom", "device": "auto"}
    assert grounder.parameters["model"] == "scannet"
    assert rviz.arguments[-2:] == ["-f", "odom"]


@pytest.mark.parametrize("section", ["/**/grounder", "grounder", "/robot/grounder", "robot/grounder", "/**"])
def test_a_parameter_file_is_read_however_it_names_the_node(tmp_path, section):
    text = f"{section}:\n  ros__parameters:\n    max_age_s: 9\n    model: a\n    radii: [1, 0.5]\n    frames: []\n"
    (tmp_path / "own.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    _, grounder = plan(namespace="robot", params_file=str(tmp_path / "own.yaml"), model="b")
    assert grounder.parameters == {"max_age_s": 9, "model": "b", "device": "auto", "radii": [1.0, 0.5]}


@pytest.mark.parametrize("section", ["percepton: {ros__parameters: {a: 1}}", "perception: {ros_parameters: {a: 1}}"])
def test_a_misspelt_section_is_not_ignored(tmp_path, section):
    (tmp_path / "own.yaml").write_text(f"grounder: {{ros__parameters: {{max_age_s: 9}}}}\n{section}")
    with pytest.raises(InputError, match="did you mean"):
        plan(params_file=str(tmp_path / "own.yaml"))


def test_several_cameras():
    perception, _ = plan(camera="zed, realsense:/wrist/d405/")
    assert perception.parameters["extra_cameras"] == ["camera2"]
    assert perception.remappings["depth/image_raw"] == "/zed/zed_node/depth/depth_registered"
    assert perception.remappings["camera2/color/image_raw"] == "/wrist/d405/color/image_raw"


@pytest.mark.parametrize("preset", read_config("cameras.yaml"))
@pytest.mark.parametrize("prefix", ["", ":/robot/head_camera"])
def test_a_drivers_topics_lead_back_to_its_preset(preset, prefix):
    topics = preset_topics(preset + prefix)
    (camera,) = find_cameras({name: "CameraInfo" if "info" in role else "Image" for role, name in topics.items()})
    assert camera_arguments(camera) == f"camera:={preset}{prefix}"


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("camera:=kinect", "choose from realsense, zed, oak, orbbec"),
        ("camrea:=zed", "choose from camera"),
        ("camera=zed", "name:=value"),
        ("namespace:=my-robot", "no ROS name"),
        ("depth:=/3d/image", "no ROS name"),
        ("rviz:=maybe", "true or false"),
        ("params_file:=absent.yaml", "does not exist"),
    ],
)
def test_a_bad_argument_names_the_choices(word, cause):
    with pytest.raises(InputError, match=cause):
        plan(**parse_arguments([word]))
