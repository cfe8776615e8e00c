"""The robot's answer to one sentence."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

from vil3drel.core.box import Box


class Status(str, Enum):
    OK = "ok"
    AMBIGUOUS = "ambiguous"
    NOT_FOUND = "not_found"
    CONFLICT = "conflict"
    NO_SCENE = "no_scene"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class Candidate:
    """`score` is the calibrated probability that this is the object meant."""

    id: int
    label: str
    score: float
    box: Box
    last_seen: float = 0.0

    def to_dict(self) -> dict[str, Any]:
        identity = {"id": self.id, "label": self.label, "score": self.score}
        return {**identity, **self.box.to_dict(), "last_seen": self.last_seen}


@dataclass(frozen=True)
class Answer:
    """`target` is set on `ok` only. `candidates` holds the best few objects, best first, whatever the status."""

    sentence: str
    status: Status
    reply: str
    frame_id: str = ""
    target: Candidate | None = None
    candidates: tuple[Candidate, ...] = ()
    stamp: float = 0.0
    elapsed_s: float = 0.0

    def to_dict(self) -> dict[str, Any]:
        return {
            "sentence": self.sentence,
            "status": self.status.value,
            "reply": self.reply,
            "frame_id": self.frame_id,
            "target": self.target.to_dict() if self.target else None,
            "candidates": [candidate.to_dict() for candidate in self.candidates],
            "stamp": self.stamp,
            "elapsed_s": self.elapsed_s,
        }
