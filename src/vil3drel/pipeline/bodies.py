"""Keeps people and the robot's own body out of the map."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from vil3drel.core.cues import Cues
from vil3drel.core.frame import Cloud, Frame
from vil3drel.core.geometry import Array, Vector, transform_points
from vil3drel.inputs.moving import moved_cues
from vil3drel.inputs.transforms import NoTransform, TransformTree
from vil3drel.perception.observation import Observation
from vil3drel.perception.people.finder import PeopleTracker
from vil3drel.perception.perceiver import Perceiver
from vil3drel.pipeline.readings import Prepared, sensor_pose

Sphere = tuple[Array, float]  # centre and radius

# An instance with this share of its pixels on a person is that person, or their clothes.
ON_PERSON_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class Cleared:
    """`reading` has no depth on any body. `peopled` is the frame with its people, if any, and their mask."""

    reading: Frame | Cloud
    people: tuple[Cues, ...] = ()
    peopled: tuple[Frame, Array] | None = None
    problem: str = ""

    def refined(self, observation: Observation, perceiver: Perceiver, known: Array | None) -> Observation:
        """The networks see the people, so that they find what they would in that frame alone."""
        if self.peopled is None:
            return perceiver.refine(observation, known)
        frame, mask = self.peopled
        refined = perceiver.refine(replace(observation, reading=frame), known)
        if refined.mask is observation.mask:  # no network looked
            return replace(refined, reading=self.reading)
        on_person, pixels = (np.bincount(ids, minlength=2**16) for ids in (refined.mask[mask], refined.mask.ravel()))
        kept = tuple(item for item in refined.scene.objects if on_person[item.id] <= ON_PERSON_SHARE * pixels[item.id])
        ids = {item.id for item in kept}
        return replace(
            refined,
            scene=replace(refined.scene, objects=kept),
            mask=refined.mask * np.isin(np.arange(2**16), list(ids))[refined.mask],
            supports={above: below for above, below in refined.supports.items() if {above, below} <= ids},
            parents={part: whole for part, whole in refined.parents.items() if {part, whole} <= ids},
        )


class Bodies:
    """`radii_m` is by TF frame. `gravity` holds each camera's last, in its own axes, for frames that have no pose."""

    def __init__(self, radii_m: Mapping[str, float], tree: TransformTree | None):
        self.gravity: dict[str, Vector] = {}
        self._radii_m, self._tree = radii_m, tree or TransformTree()
        self._trackers: dict[str, PeopleTracker] = {}

    def remove(self, prepared: Prepared, source: str) -> Cleared:
        spheres, problem = self._spheres(prepared.shown)
        reading = without_spheres(prepared.reading, spheres) if spheres else prepared.reading
        if isinstance(reading, Cloud):
            return Cleared(reading, problem=problem)
        gravity = self.gravity.get(source) if reading.camera_to_world is None else None
        people = self._trackers.setdefault(source, PeopleTracker()).update(reading, gravity)
        if not people:
            return Cleared(reading, problem=problem)
        mask = np.any([person.mask for person in people], axis=0)
        cues = tuple(each.cues if prepared.turn is None else moved_cues(each.cues, prepared.turn) for each in people)
        return Cleared(replace(reading, depth_m=reading.depth_m * ~mask), cues, (reading, mask), problem)

    def _spheres(self, reading: Frame | Cloud) -> tuple[list[Sphere], str]:
        spheres, problem, pose = [], "", sensor_pose(reading)
        for name, radius_m in self._radii_m.items():
            try:
                centre = self._tree.nearest(reading.frame_id, name, reading.stamp)[:3, 3]
            except NoTransform as error:
                problem = f"; {name} may be mapped as an object: {error}"
                continue
            spheres.append((centre if pose is None else transform_points(np.linalg.inv(pose), centre), radius_m))
        return spheres, problem


def without_spheres(reading: Frame | Cloud, spheres: list[Sphere]) -> Frame | Cloud:
    """The reading with no points inside the spheres, whose centres are in its own axes."""
    if isinstance(reading, Cloud):
        keep = np.ones(len(reading.points), bool)
        for centre, radius_m in spheres:
            keep &= np.square(reading.points - centre).sum(axis=1) > radius_m**2
        colours = None if reading.colors is None else reading.colors[keep]
        return Cloud(
            reading.points[keep], colours, reading.sensor_to_world, reading.gravity, reading.frame_id, reading.stamp
        )
    depth_m, camera = reading.depth_m.copy(), reading.camera
    x, y = (np.arange(camera.width) - camera.cx) / camera.fx, (np.arange(camera.height) - camera.cy) / camera.fy
    for (cx, cy, cz), radius_m in spheres:
        # A plane through the camera and a row or column of pixels cuts the sphere only if it passes within the radius.
        columns, rows = (np.flatnonzero(abs(c - t * cz) < radius_m * np.hypot(t, 1)) for c, t in ((cx, x), (cy, y)))
        if len(columns) and len(rows) and cz > -radius_m:
            down, across = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
            z = depth_m[down, across]
            z[(z * x[across] - cx) ** 2 + (z * y[down, None] - cy) ** 2 + (z - cz) ** 2 < radius_m**2] = 0
    return replace(reading, depth_m=depth_m)
