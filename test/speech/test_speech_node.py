"""Sound on `audio`, through the real speech and grounder nodes."""

from array import array

import numpy as np
import pytest
import soxr

pytest.importorskip("rclpy")
from std_msgs.msg import String, UInt8MultiArray
from vil3drel_msgs import msg

from vil3drel.core.box import Box
from vil3drel.core.cues import Cues
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.evaluation.voices import VOICES, in_a_room, speak
from vil3drel.ros import convert
from vil3drel.ros.client import connect
from vil3drel.ros.plan import plan
from vil3drel.ros.supervisor import Supervisor

RATE_HZ, PIECE_S, HEAD = 48_000, 0.1, np.array([1.5, 0, 1.6])
SCENE = Scene(
    tuple(
        SceneObject(index, Box((0.5, y, 0.85), (0.08, 0.08, 0.2)), ((name, 1.0),), ((rgb, 1.0),))
        for index, (name, y, rgb) in enumerate(
            [("bottle", -0.4, (200, 30, 30)), ("bottle", 0.4, (240, 240, 240)), ("laptop", 0, (60, 60, 60))]
        )
    ),
    "map",
)


def test_a_spoken_request_with_a_gesture_then_a_dialogue_that_the_robot_overhears():
    nodes = [node for node in plan(speech="true", microphone="none", device="cpu") if node.name != "perception"]
    nodes[0].parameters["max_age_s"] = 0
    nodes[1].parameters.update(sample_rate_hz=RATE_HZ, channels=2)
    with Supervisor(nodes) as running, connect(check=running.check) as client:
        audio, queries = client.publisher(UInt8MultiArray, "audio", 200), []
        objects = client.publisher(msg.Scene, "objects", latched=True)
        client.listen(String, "query", lambda query: queries.append(query.data))

        def ready():
            """It asks nothing, because speech that overlaps a reply is taken for the robot's own."""
            objects.publish(convert.scene_message(SCENE))
            client.pause(0.5)
            states = [client.diagnostics.get(f"/vil3drel/{node.name}") for node in nodes]
            return audio.get_subscription_count() and all(state and state.message == "ok" for state in states)

        client.wait(ready, "the nodes", 900)
        client.wait_for_grounder()

        def play(text, voice, pointing_at=None):
            """In real time. The arm is down again before the sentence is transcribed."""
            sound = in_a_room(speak(text, voice), np.random.default_rng(0))[8000:]
            pcm = (soxr.resample(sound, 16_000, RATE_HZ) * 32767).astype("<i2").repeat(2)
            pieces = np.array_split(pcm, round(len(pcm) / (2 * RATE_HZ * PIECE_S)))
            client.answers.clear()
            for index, piece in enumerate(pieces):
                audio.publish(UInt8MultiArray(data=array("B", piece.tobytes())))
                held = pointing_at and index < len(pieces) - 12
                fingertip = HEAD + 0.45 * (pointing_at.box.center - HEAD) if held else None
                client.gesture(Cues(HEAD, fingertip, stamp=client.now_s()), "map")
                client.pause(PIECE_S)

        def answer():
            return client.wait(lambda: client.answers, "an answer")[0]

        play("Hand me the bottle.", VOICES[1])
        question = answer()
        assert question.status == "ambiguous"
        play(question.reply, VOICES[0])  # its own loudspeaker
        play("The red one, please.", VOICES[1])
        assert answer().target[0].id == 0
        play(answer().reply, VOICES[0])
        play("Now give me that one.", VOICES[1], pointing_at=SCENE.objects[1])
        assert answer().target[0].id == 1
        assert len(queries) == 3
