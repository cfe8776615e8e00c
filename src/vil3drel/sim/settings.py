"""CAESAR's settings, views, splits and kinds of sentence, under the names that its datasets use."""

import re
from dataclasses import dataclass
from enum import Enum

from vil3drel.core.errors import InputError

VIEWS = ("ego", "exo", "top")
SPLITS = ("train", "valid", "test")
# The actor's perspective, and the observer's.
PERSPECTIVES, NEUTRAL = ("ego", "exo"), "neutral"


@dataclass(frozen=True)
class Sentence:
    """`fits` holds the id of every object that the words might mean from `perspective`, and none if it is absent.

    `template` is the paper's number, or 0 for words outside it. `attribute` is "size", "colour" or "".
    """

    text: str
    template: int = 0
    perspective: str = NEUTRAL
    attribute: str = ""
    fits: tuple[int, ...] = ()

    @property
    def ambiguous(self) -> bool:
        return len(self.fits) > 1


class Setting(str, Enum):
    """In a wrong setting the person looks or points at something other than what they name."""

    ONLY_OBJECTS = "onlyObjects"
    ONLY_GAZE = "onlyGaze"
    ONLY_GESTURE = "onlyGesture"
    BOTH_GAZE_GESTURE = "bothGazeGesture"
    WRONG_GAZE = "wrongGaze"
    WRONG_GESTURE = "wrongGesture"
    WRONG_GAZE_GESTURE = "wrongGazeGesture"

    def __str__(self) -> str:
        return self.value

    @classmethod
    def named(cls, name: object) -> "Setting | None":
        """The released data also writes `both_gaze_gesture` and `both_gaze_and_gesture`."""
        plain = re.sub(r"and|[\W_]", "", str(name).lower())
        return next((setting for setting in cls if setting.value.lower() == plain), None)

    @classmethod
    def parse(cls, name: object) -> "Setting":
        if (found := cls.named(name)) is None:
            raise InputError(f"there is no setting {name!r:.60}. There are: {', '.join(cls)}")
        return found

    @property
    def key(self) -> str:
        """Its name in data.json."""
        return self.name.lower()

    @property
    def gazes(self) -> bool:
        return "Gaze" in self.value

    @property
    def points(self) -> bool:
        return "Gesture" in self.value

    @property
    def wrong(self) -> bool:
        return self.value.startswith("wrong")
