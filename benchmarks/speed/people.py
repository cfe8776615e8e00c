"""Finding people and their rays in a frame, and what a gesture adds to a query."""

import numpy as np

from benchmarks.speed.harness import Row, median_ms
from vil3drel.grounding.grounder import Grounder
from vil3drel.perception.detector import Detector
from vil3drel.perception.people.finder import find_people
from vil3drel.sim.renderer import Renderer
from vil3drel.sim.trial import trial

DETECTOR = "facebook/detr-resnet-50"
TRIALS = 6


def rows() -> list[Row]:
    renderer, noise = Renderer(), np.random.default_rng(0)
    trials = [trial(0, index) for index in range(TRIALS)]
    frames = {
        name: [each.render(renderer, "exo", each.at(setting=setting), noise=noise).frame for each in trials]
        for name, setting in (("nobody there", "onlyObjects"), ("someone pointing", "bothGazeGesture"))
    }
    renderer.close()
    detector = Detector(DETECTOR, "cpu", None)
    table = []
    for name, shown in frames.items():
        ours = median_ms(lambda i, shown=shown: find_people(shown[i % TRIALS]))
        theirs = median_ms(lambda i, shown=shown: detector.detect(shown[i % TRIALS].color), repeats=5)
        table.append(Row(f"People in a 640x480 frame, {name}", ours, "ms", theirs, "DETR in ONNX Runtime, boxes only"))

    grounder, scene, cues = Grounder(device="cpu"), trials[0].scene(), trials[0].at().cues
    sentences = [sentence.text for sentence in trials[0].sentences]
    with_gesture = median_ms(lambda i: grounder.ground(scene, sentences[i % len(sentences)], cues), repeats=120)
    return [*table, Row("A query with pointing and gaze, from both points of view", with_gesture)]
