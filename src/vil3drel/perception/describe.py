"""Segments as an observation: boxes, colours, sample points and what rests on what."""

import numpy as np

from vil3drel.core.box import Box
from vil3drel.core.geometry import Array, matrix_to_quaternion, transform_points
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.perception.boxes import Bounds, completed, fit_bounds
from vil3drel.perception.colours import Colours, light_gains, main_colours
from vil3drel.perception.levelled import Levelled
from vil3drel.perception.observation import Observation
from vil3drel.perception.surfaces import FLOOR, TABLE, WALL
from vil3drel.perception.surfels import thinned
from vil3drel.perception.things import Segment

SAMPLE_POINTS = 400
# A thing rests on what is this close under it. The gap is its foot, which was taken for the surface or is hidden.
RESTING_GAP_M = 0.03
RESTING_GAP_SHARE = 0.25


def describe(view: Levelled, segments: list[Segment], mask: Array | None = None) -> Observation:
    """Segment k gets the id k + 1. Without a `mask`, the segments' surfels make one."""
    surfels, reading = view.surfels, view.reading
    samples = [thinned(segment.indices, SAMPLE_POINTS) for segment in segments]
    points = [surfels.points.take(sample, 0) for sample in samples]
    bounds = []
    for own, sample, segment in zip(points, samples, segments, strict=True):
        normals = surfels.normals.take(sample, 0)
        bounds.append(fit_bounds(own if segment.surface else completed(own, normals), normals))
        if not surfels.facing:
            # A cloud is sparse, and its outermost points fall short of the object's edges.
            bounds[-1].low -= surfels.noise_m[0] / 2
            bounds[-1].high += surfels.noise_m[0] / 2
    supports = _settle(segments, bounds)
    all_colours, gains = _colours(view, segments, samples)
    objects = []
    for index, (segment, colours) in enumerate(zip(segments, all_colours, strict=True)):
        fitted = bounds[index]
        orientation = matrix_to_quaternion(view.to_scene[:3, :3] @ fitted.axes.T)
        box = Box(tuple(transform_points(view.to_scene, fitted.centre)), tuple(fitted.size), orientation)
        names = ((segment.surface.kind, 1.0),) if segment.surface else ()
        sample = transform_points(view.to_scene, points[index])
        objects.append(SceneObject(index + 1, box, names, colours, reading.stamp, sample))
    if mask is None:
        labels = np.zeros(len(surfels.points), np.uint16)
        for id_, segment in enumerate(segments, 1):
            labels[segment.indices] = id_
        mask = view.spread(labels)
    ids = {segment: id_ for id_, segment in enumerate(segments, 1)}
    return Observation(
        reading,
        Scene(tuple(objects), reading.frame_id, reading.stamp, tuple(-view.to_scene[:3, 2]), view.observer),
        mask,
        supports,
        surfaces={id_: segment.surface.kind for segment, id_ in ids.items() if segment.surface},
        parents={id_: ids[segment.parent] for segment, id_ in ids.items() if segment.parent},
        light_gains=tuple(gains),
        doubtful=frozenset(id_ for segment, id_ in ids.items() if segment.doubtful),
        detections={id_: (s.detection.label, s.detection.score) for s, id_ in ids.items() if s.detection},
    )


def _colours(view: Levelled, segments: list[Segment], samples: list[Array]) -> tuple[list[Colours], Array]:
    if view.rgb is None:
        return [()] * len(segments), np.ones(3)
    pixels = [view.rgb[np.unravel_index(sample, view.surfels.shape)] for sample in samples]
    # Tables and floors have no say on the light: pale wood would pass for white.
    votes = [
        thinned(own, 64) for own, s in zip(pixels, segments, strict=True) if not s.surface or s.surface.kind == WALL
    ]
    gains = light_gains(np.concatenate(votes)) if votes else np.ones(3)
    return [main_colours(own, gains) for own in pixels], gains


def _settle(segments: list[Segment], bounds: list[Bounds]) -> dict[int, int]:
    """Finds what each thing rests on, and lowers its bounds onto that. Tables reach down to the floor."""
    supports = {}
    centres = [own.centre for own in bounds]
    tops = [float(own.high[2]) for own in bounds]
    for index, (segment, own, centre) in enumerate(zip(segments, bounds, centres, strict=True)):
        kind = segment.surface.kind if segment.surface else None
        if kind in (FLOOR, WALL):
            continue
        below = []
        for other, candidate in enumerate(segments):
            if candidate.surface is None:
                if kind is None and tops[other] < centre[2] and bounds[other].covers(centre):
                    below.append((tops[other], other))
            elif candidate.surface.kind == FLOOR or (
                kind is None and candidate.surface.kind == TABLE and candidate.surface.covers(centre)
            ):
                below.append((candidate.surface.height_at(centre), other))
        reach = np.inf if kind == TABLE else RESTING_GAP_M + RESTING_GAP_SHARE * own.size[2]
        gaps = [(abs(own.low[2] - height), height, other) for height, other in below if height < tops[index] + 0.01]
        if gaps and min(gaps)[0] < reach:
            _, height, other = min(gaps)
            own.low[2] = min(own.low[2], height)
            supports[index + 1] = other + 1
    return supports
