"""CAESAR's seven settings and its views, under the names that its datasets use."""

import re
from enum import Enum

from vil3drel.core.errors import InputError

VIEWS = ("ego", "exo", "top")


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
    def find(cls, name: object) -> "Setting | None":
        """The released data also writes `both_gaze_gesture` and `both_gaze_and_gesture`."""
        plain = re.sub(r"and|[\W_]", "", str(name).lower())
        return next((setting for setting in cls if setting.value.lower() == plain), None)

    @classmethod
    def parse(cls, name: object) -> "Setting":
        if (found := cls.find(name)) is None:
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
