"""The same scene in another coordinate frame."""

from dataclasses import replace

from vil3drel.core.cues import Cues
from vil3drel.core.geometry import Array, as_vector, matrix_to_quaternion, rigid_transform, transform_points
from vil3drel.core.scene import Pose, Scene


def pose_of(camera_to_world: Array) -> Pose:
    return Pose(as_vector(camera_to_world[:3, 3]), matrix_to_quaternion(camera_to_world[:3, :3]))


def moved_cues(cues: Cues, a_to_b: Array) -> Cues:
    return replace(
        cues,
        head=as_vector(transform_points(a_to_b, cues.head)),
        fingertip=cues.fingertip and as_vector(transform_points(a_to_b, cues.fingertip)),
        gaze=cues.gaze and as_vector(a_to_b[:3, :3] @ cues.gaze),
    )


def moved_scene(scene: Scene, a_to_b: Array) -> Scene:
    objects = tuple(
        replace(
            item,
            box=item.box.transformed(a_to_b),
            points=None if item.points is None else transform_points(a_to_b, item.points),
        )
        for item in scene.objects
    )
    observer = scene.observer and pose_of(a_to_b @ rigid_transform(scene.observer.position, scene.observer.orientation))
    people = tuple(moved_cues(cues, a_to_b) for cues in scene.people)
    return replace(
        scene, objects=objects, gravity=as_vector(a_to_b[:3, :3] @ scene.gravity), observer=observer, people=people
    )
