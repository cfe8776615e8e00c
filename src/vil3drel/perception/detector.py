"""Named image boxes from a detector. They join the parts of furniture, and add evidence to names."""

import json
from dataclasses import dataclass

import cv2
import numpy as np

from vil3drel.core.errors import SetupError
from vil3drel.core.geometry import Array
from vil3drel.networks.hub import pretrained_file
from vil3drel.networks.runtime import Network
from vil3drel.networks.spec import NetworkSpec
from vil3drel.world.catalogue import CATALOGUE

OPEN_VOCABULARY = ("owlvit", "owlv2")
# For a model that takes any size. Furniture and people are found as well as at full size, in a third of the time.
SMALL_INPUT = (288, 384)
# DETR's softmax is sure of nearly anything; models with one sigmoid a class are far more modest.
MIN_SCORE = {"detr": 0.85, "yolos": 0.85, "owlvit": 0.15, "owlv2": 0.2}
MIN_SCORE_OTHERWISE = 0.5
MAX_DETECTIONS = 16


@dataclass(frozen=True, eq=False)
class Detection:
    """`corners` is left, top, right and bottom, from 0 to 1."""

    label: str
    score: float
    corners: Array


class Detector:
    def __init__(self, model: str, device: str, threads: int | None) -> None:
        config, preprocessor = (
            json.loads(pretrained_file(model, name).read_bytes())
            for name in ("config.json", "preprocessor_config.json")
        )
        queries = []
        if config["model_type"] in OPEN_VOCABULARY:
            self._labels = dict(enumerate(CATALOGUE))
            queries = [f"a photo of a {name}" for name in CATALOGUE]
        elif "id2label" in config:
            self._labels = {int(index): label.lower().replace("_", " ") for index, label in config["id2label"].items()}
        else:
            raise SetupError(f"{model} is a {config['model_type']} model, and not a DETR-like or OWL-like detector")
        size = preprocessor.get("size")
        self._shape = (size["height"], size["width"]) if isinstance(size, dict) and "height" in size else SMALL_INPUT
        normalised = preprocessor.get("do_normalize", True)
        self._mean = np.array(preprocessor["image_mean"] if normalised else 0, np.float32)
        self._deviation = np.array(preprocessor["image_std"] if normalised else 1, np.float32)
        self._min_score = MIN_SCORE.get(config["model_type"], MIN_SCORE_OTHERWISE)
        arguments = {"model": model, "height": self._shape[0], "width": self._shape[1], "queries": queries}
        self.network = Network(NetworkSpec("detector:detector", arguments), device, threads)

    def detect(self, image: Array) -> list[Detection]:
        pixels = cv2.resize(image, self._shape[::-1], interpolation=cv2.INTER_AREA).astype(np.float32) / 255
        pixels = ((pixels - self._mean) / self._deviation).transpose(2, 0, 1)[None]
        probabilities, boxes = self.network(image=np.ascontiguousarray(pixels))
        scores, low = probabilities.max(1), boxes[:, :2] - boxes[:, 2:] / 2
        kept = cv2.dnn.NMSBoxes(np.hstack([low, boxes[:, 2:]]).tolist(), scores.tolist(), self._min_score, 0.6)
        corners = np.hstack([low, low + boxes[:, 2:]]).clip(0, 1)
        return [
            Detection(self._labels[int(probabilities[i].argmax())], float(scores[i]), corners[i])
            for i in kept[:MAX_DETECTIONS]
        ]
