"""Masks from prompts, by SAM 2."""

from collections.abc import Callable

import cv2
import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.networks.hub import pretrained_file
from vil3drel.networks.runtime import Network
from vil3drel.networks.spec import NetworkSpec

# Multiples of the encoder's 224-pixel attention window, so that none of its work goes to padding.
HEIGHT, WIDTH = 448, 672
# Masks are a quarter of that size.
MASK_SHAPE = (HEIGHT // 4, WIDTH // 4)
# On a CPU, this many prompts at once still fit the cache.
CPU_BATCH = 2

# From prompts (n, 3, 2) and their kinds (n, 3) to logits (n, 4, *MASK_SHAPE) and predicted IoU (n, 4).
Prompter = Callable[[Array, Array], tuple[Array, Array]]


class Segmenter:
    def __init__(self, model: str, device: str, threads: int | None) -> None:
        pretrained_file(model, "config.json")  # a wrong name fails here, at once
        arguments = {"model": model, "height": HEIGHT, "width": WIDTH}
        self.network = Network(NetworkSpec("segmenter:encoder", arguments, int8=True), device, threads)
        self._decoder = Network(NetworkSpec("segmenter:decoder", arguments, int8=True), device, threads, lanes=True)

    def read(self, image: Array) -> Prompter:
        pixels = cv2.resize(image, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA).transpose(2, 0, 1)[None]
        coarse, middle, fine = self.network(image=np.ascontiguousarray(pixels, np.float32) / 255)

        def prompt(points: Array, kinds: Array) -> tuple[Array, Array]:
            step = CPU_BATCH if self._decoder.device == "cpu" else len(points)
            features = {"coarse": coarse, "middle": middle, "fine": fine}
            parts = [slice(start, start + step) for start in range(0, len(points), step)]
            masks, scores = self._decoder.each([{**features, "points": points[p], "kinds": kinds[p]} for p in parts])
            return masks, scores

        return prompt
