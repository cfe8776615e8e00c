import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from rclpy.serialization import deserialize_message, serialize_message
from rosbags.typesys import Stores, get_typestore
from tf2_msgs.msg import TFMessage

from vil3drel import Answer, Cues, InputError, Status
from vil3drel.core.answer import Candidate
from vil3drel.inputs.cloud_message import decode_cloud
from vil3drel.ros import convert
from vil3drel.ros.sensor_messages import cloud_message


def sent(message):
    return deserialize_message(serialize_message(message), type(message))


def test_a_scene_survives_the_wire(two_mugs):
    assert convert.scene_from(sent(convert.scene_message(two_mugs))) == two_mugs


def test_an_answer_survives_the_wire_with_numpy_numbers(two_mugs):
    mug = Candidate(np.int64(2), "mug", np.float32(0.5), two_mugs.objects[1].box, 3)
    answer = Answer("the mug", Status.OK, "The mug.", "map", mug, (mug,), 1_700_000_000.25, 1)
    assert convert.answer_from(sent(convert.answer_message(answer))) == answer


@pytest.mark.parametrize("cues", [Cues((0, 0, 1)), Cues((0, 0, 1), (0, 0, 0), (1, 0, 0), 2.5, "a")])
def test_cues_survive_the_wire(cues):
    assert convert.cues_from(sent(convert.cues_message(cues, "map"))) == cues


def test_a_users_scene_may_leave_out_what_it_does_not_know(two_mugs):
    message = convert.scene_message(two_mugs)
    message.gravity.z, message.observer = 0.0, []
    message.objects[0].names, message.objects[0].name_probabilities = ["Night_Stand", "table"], []
    scene = convert.scene_from(message)
    assert (scene.gravity, scene.observer) == ((0, 0, -1), None)
    assert scene.objects[0].names == (("night stand", 0.5), ("table", 0.5))
    message.objects[0].colours = [1.0, 2.0, 3.0]
    with pytest.raises(InputError, match="four numbers"):
        convert.scene_from(message)


def test_a_coloured_cloud_survives_the_wire():
    points, colors = np.array([[1, 2, 3], [4, 5, 6.5]]), np.array([[255, 0, 10], [1, 2, 3]], np.uint8)
    cloud = decode_cloud(sent(cloud_message(points, convert.header("map", 0), colors)))
    assert (cloud.points == points).all() and (cloud.colors == colors).all()


def test_tf_is_what_an_independent_reader_expects():
    data = serialize_message(TFMessage(transforms=[convert.transform("map", "camera", 1.5, (1, 2, 3))]))
    (entry,) = get_typestore(Stores.ROS2_HUMBLE).deserialize_cdr(data, "tf2_msgs/msg/TFMessage").transforms
    assert (entry.child_frame_id, convert.xyz(entry.transform.translation)) == ("camera", (1, 2, 3))
