"""What a person's body says."""

from dataclasses import dataclass

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Vector, as_direction, as_vector


@dataclass(frozen=True)
class Cues:
    """One person, in the scene's frame. `fingertip` is None when they are not pointing; `gaze` is a direction."""

    head: Vector
    fingertip: Vector | None = None
    gaze: Vector | None = None
    stamp: float = 0.0
    person: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "head", as_vector(self.head, "head"))
        if self.fingertip is not None:
            object.__setattr__(self, "fingertip", as_vector(self.fingertip, "fingertip"))
            if self.fingertip == self.head:
                raise InputError("head and fingertip are the same point, so they give no direction")
        if self.gaze is not None:
            object.__setattr__(self, "gaze", as_direction(self.gaze, "gaze"))
