"""What the robot believes is around it."""

from dataclasses import dataclass, field

from vil3drel.core.box import Box
from vil3drel.core.cues import Cues
from vil3drel.core.errors import InputError
from vil3drel.core.geometry import (
    DOWN,
    IDENTITY,
    Array,
    Quaternion,
    Vector,
    as_direction,
    as_quaternion,
    as_vector,
    quaternion_to_matrix,
)

UNNAMED = "object"


@dataclass(frozen=True)
class Pose:
    """A camera's place in the scene's frame, with optical axes: x right, y down, z forward."""

    position: Vector = (0.0, 0.0, 0.0)
    orientation: Quaternion = IDENTITY

    def __post_init__(self) -> None:
        object.__setattr__(self, "position", as_vector(self.position, "position"))
        object.__setattr__(self, "orientation", as_quaternion(self.orientation, "orientation"))

    @property
    def forward(self) -> Array:
        return quaternion_to_matrix(self.orientation)[:, 2]


@dataclass(frozen=True)
class SceneObject:
    """One object.

    `names` holds (name, probability), best first; what is missing from a sum of 1 is "none of these".
    `colours` holds up to three (RGB from 0 to 255, share of the surface), largest first, and is empty when unknown.
    `points` is an optional sample of the surface, (n, 3) in the scene's frame, for models that read clouds.
    """

    id: int
    box: Box
    names: tuple[tuple[str, float], ...] = ()
    colours: tuple[tuple[Vector, float], ...] = ()
    last_seen: float = 0.0
    points: Array | None = field(default=None, compare=False, repr=False)

    @property
    def label(self) -> str:
        return self.names[0][0] if self.names else UNNAMED


@dataclass(frozen=True)
class Scene:
    """Objects in one frame. `gravity` is the unit vector that points down in it, and `stamp` is in seconds.

    `people` holds the gestures seen at that moment, which count when a query brings no cues of its own.
    """

    objects: tuple[SceneObject, ...] = ()
    frame_id: str = "world"
    stamp: float = 0.0
    gravity: Vector = DOWN
    observer: Pose | None = None
    people: tuple[Cues, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "objects", tuple(self.objects))
        object.__setattr__(self, "gravity", as_direction(self.gravity, "gravity"))
        seen: set[int] = set()
        for item in self.objects:
            if item.id in seen:
                raise InputError(f"two objects have the id {item.id}")
            seen.add(item.id)
