"""What an object looks like, as a unit vector from the image tower of SigLIP or CLIP."""

import cv2
import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.networks.runtime import Network
from vil3drel.networks.spec import NetworkSpec
from vil3drel.perception.vocabulary import LOOKS, phrase_embeddings

# Smaller than the 224 pixels of training, for two thirds of the time. Below 160, accuracy collapses.
CROP_PX = 176
# A crop is this much larger than its object, plus some pixels: more for a short object, which alone is a blur.
MARGIN = 1.1
LENGTHS_PX, MARGINS_PX = (60, 110), (28, 8)
# The weight in pooling of a pixel off the object, against 1 on it.
BACKGROUND_WEIGHT = 0.03
# Log odds for each unit of cosine, as the image-text models were trained.
SHARPNESS = 110.0


def crop(image: Array, mask: Array, quarter_turns: int = 0, size: int = CROP_PX) -> tuple[Array, Array]:
    """The square image around `mask`, and the mask in it. A long object is widened a little, to fill more of it."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    sides = np.array([width, height]) ** 0.25 * max(width, height) ** 0.75 * MARGIN
    sides = (sides + np.interp(max(width, height), LENGTHS_PX, MARGINS_PX)).round().astype(int)
    x, y = (np.array([left + width / 2, top + height / 2]) - sides / 2).round().astype(int)
    shift, method = np.array([[1.0, 0, -x], [0, 1, -y]]), cv2.INTER_AREA if sides.min() > size else cv2.INTER_CUBIC
    pixels = cv2.warpAffine(image, shift, sides.tolist(), flags=cv2.INTER_NEAREST, borderValue=(128, 128, 128))
    inside = cv2.warpAffine(mask.view(np.uint8), shift, sides.tolist(), flags=cv2.INTER_NEAREST)
    return (
        np.rot90(cv2.resize(pixels, (size, size), interpolation=method), quarter_turns),
        np.rot90(cv2.resize(inside, (size, size), interpolation=cv2.INTER_NEAREST), quarter_turns),
    )


class Appearance:
    def __init__(self, model: str, device: str, threads: int | None) -> None:
        self.looks, self.colours = np.split(phrase_embeddings(model, device), [len(LOOKS)])
        spec = NetworkSpec("namer:crop_encoder", {"model": model, "size": CROP_PX}, int8=True)
        self.network = Network(spec, device, threads, lanes=True)

    def embed(self, crops: list[tuple[Array, Array]]) -> Array:
        if not crops:
            return np.empty((0, self.looks.shape[1]))
        pixels = np.ascontiguousarray(np.stack([image for image, _ in crops]).transpose(0, 3, 1, 2), np.float32) / 255
        focus = np.stack([mask for _, mask in crops]).astype(np.float32) + np.float32(BACKGROUND_WEIGHT)
        # In 8 bits a batch shares one scale, so that an object's name would depend on its neighbours.
        step = 1 if self.network.device == "cpu" else len(crops)
        batches = [slice(start, start + step) for start in range(0, len(crops), step)]
        return self.network.each([{"crops": pixels[batch], "focus": focus[batch]} for batch in batches])[0]
