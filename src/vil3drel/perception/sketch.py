"""What depth says about a frame, at the size of SAM's masks."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage

from vil3drel.core.geometry import Array
from vil3drel.perception.colours import LAB_WEIGHTS
from vil3drel.perception.levelled import Levelled
from vil3drel.perception.masks import MASK_SHAPE
from vil3drel.perception.surfaces import Surface
from vil3drel.perception.things import Segment

# In Lab units, what sets a marking apart from its surface.
MARKING_CONTRAST = 14.0
# A shadow takes away up to this share of a surface's lightness.
SHADE = 0.3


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
        square, on_surface = np.ones((3, 3), np.uint8), self.surfaces > 0
        gaps = ndimage.binary_fill_holes(on_surface) & ~on_surface & (self.things == 0)  # such as a black frame
        odd = gaps | (self.oddness > MARKING_CONTRAST)
        blobs = cv2.morphologyEx(ndimage.binary_fill_holes(odd).view(np.uint8), cv2.MORPH_OPEN, square)
        return cv2.connectedComponents(blobs)[1]

    @cached_property
    def _usual(self) -> Array:
        usual = np.zeros((len(self.segments) + 1, 3), np.float32)
        for surface in np.unique(self.surfaces[self.surfaces > 0]).tolist():
            usual[surface] = np.median(self.lab[self.surfaces.ravel() == surface], axis=0)
        return usual

    @cached_property
    def oddness(self) -> Array:
        """On a surface, how far each pixel's colour is from the surface's usual one."""
        return _difference(self.lab, self._usual[self.surfaces.ravel()]) * (self.surfaces > 0)

    @cached_property
    def edges(self) -> Array:
        """How much colour changes around each pixel."""
        spread = cv2.morphologyEx(self.lab.reshape(*MASK_SHAPE, 3), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        return np.linalg.norm(spread * LAB_WEIGHTS, axis=2)

    def unlike(self, surface: Surface, pixels: Array) -> float:
        """How far the pixels' colours are from a surface's usual one, on average."""
        label = next((k for k, segment in enumerate(self.segments, 1) if segment.surface is surface), 0)
        return float(_difference(self.lab, self._usual[None, label]).ravel()[pixels].mean())

    def extent(self, pixels: Array) -> tuple[Array, Array]:
        """The low and high corner of the pixels' points, less outliers."""
        points = np.sort(self.view.surfels.points[self.surfels_at(pixels)], axis=0)
        if not len(points):
            return np.zeros(3), np.zeros(3)
        return points[len(points) // 12], points[-1 - len(points) // 12]


def unlikeness(lab: Array, usual: Array) -> Array:
    """How far colours (n, 3) are from a surface's usual ones. Mild shade counts for nothing."""
    change = lab - usual
    change[:, 0] -= change[:, 0].clip(-SHADE * usual[..., 0], 0)
    return np.sqrt(np.square(change) @ np.square(LAB_WEIGHTS, dtype=np.float32))


def _difference(lab: Array, usual: Array) -> Array:
    return unlikeness(lab, usual).reshape(MASK_SHAPE)


def sketch_of(view: Levelled, image: Array, segments: list[Segment], patches: Array) -> Sketch:
    numbers = np.arange(len(patches), dtype=np.int32).reshape(view.surfels.shape)
    surfel: Array = cv2.resize(numbers, MASK_SHAPE[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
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
