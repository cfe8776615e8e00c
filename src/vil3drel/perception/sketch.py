"""What depth says about a frame, at the size of SAM's masks."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from vil3drel.core.geometry import Array
from vil3drel.perception.levelled import Levelled
from vil3drel.perception.masks import MASK_SHAPE
from vil3drel.perception.things import Segment

# Lightness counts half, because shadows change it.
LAB_WEIGHTS = (0.5, 1.0, 1.0)
MARKING_CONTRAST = 18.0


@dataclass(frozen=True, eq=False)
class Sketch:
    """Images of `MASK_SHAPE`. `surfaces` and `things` hold k + 1 on the pixels of segment k.

    `surfel` gives each pixel's surfel, and `lab` its colour. Both are flat.
    """

    view: Levelled
    segments: list[Segment]
    valid: Array
    surfaces: Array
    things: Array
    patches: Array
    surfel: Array
    lab: Array

    def surfels_at(self, pixels: Array) -> Array:
        return self.surfel[pixels[self.valid.ravel()[pixels]]]

    def markings(self) -> Array:
        """Labels the blobs on surfaces that differ from them in colour: pictures, papers, doors."""
        labels = np.zeros(MASK_SHAPE, np.int32)
        for surface in np.unique(self.surfaces)[1:].tolist():
            own = self.surfaces == surface
            usual = np.median(self.lab[own.ravel()], axis=0)
            odd = np.linalg.norm((self.lab - usual) * LAB_WEIGHTS, axis=1).reshape(MASK_SHAPE) > MARKING_CONTRAST
            span = ndimage.binary_fill_holes(cv2.dilate(own.view(np.uint8), np.ones((3, 3), np.uint8)))
            blobs = ndimage.binary_fill_holes(odd & span & (own | ~self.valid))
            found = cv2.connectedComponents(cv2.morphologyEx(blobs.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))))[1]
            labels = np.where(found, found + labels.max(), labels)
        return labels

    def extent(self, pixels: Array) -> tuple[Array, Array]:
        """The low and high corner of the pixels' points, less outliers."""
        points = np.sort(self.view.surfels.points[self.surfels_at(pixels)], axis=0)
        if not len(points):
            return np.zeros(3), np.zeros(3)
        return points[len(points) // 12], points[-1 - len(points) // 12]


def sketch_of(view: Levelled, image: Array, segments: list[Segment], patches: Array) -> Sketch:
    numbers = np.arange(len(patches), dtype=np.int32).reshape(view.surfels.shape)
    surfel = cv2.resize(numbers, MASK_SHAPE[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    surfaces, things = np.zeros_like(patches), np.zeros_like(patches)
    for label, segment in enumerate(segments, 1):
        if segment.surface:
            surfaces[segment.surface.indices] = label
        else:
            things[segment.indices] = label
    lab = cv2.cvtColor(cv2.resize(image, MASK_SHAPE[::-1], interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2Lab)
    return Sketch(
        view,
        segments,
        view.surfels.area_m2[surfel] > 0,
        surfaces[surfel],
        things[surfel],
        np.where(things, patches, 0)[surfel],
        surfel.ravel(),
        lab.reshape(-1, 3).astype(np.float32),
    )
