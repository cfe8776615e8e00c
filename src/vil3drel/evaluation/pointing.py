"""Real frames of a person who points or rests: what does "that one" give?"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from vil3drel.core.answer import Answer
from vil3drel.core.errors import InputError
from vil3drel.grounding.grounder import Grounder
from vil3drel.perception.perceiver import Perceiver
from vil3drel.pipeline.load import load_scene
from vil3drel.world.catalogue import CATALOGUE

AT_REST = "none"


@dataclass(frozen=True)
class Outcome:
    frame: str
    points_at: str
    answer: Answer

    @property
    def right(self) -> bool:
        """The labels give only a name, so the target must also have been named as that kind of thing."""
        target = self.answer.target
        if self.points_at == AT_REST or target is None:
            return self.points_at == AT_REST and target is None
        words = CATALOGUE[target.label].words if target.label in CATALOGUE else (target.label,)
        return self.points_at in words or self.points_at.removesuffix("s") in words


def evaluate_pointing(folder: Path, grounder: Grounder, perceiver: Perceiver) -> Iterator[Outcome]:
    """`folder` holds pointing.jsonl, whose lines have a `frame` folder and what it `points_at`."""
    path = folder / "pointing.jsonl"
    try:
        rows = [json.loads(line) for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
        labels = [(str(row["frame"]), str(row["points_at"]).lower()) for row in rows]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f'each line of {path} must be JSON with "frame" and "points_at" ({error!r:.80})') from error
    for frame, points_at in labels:
        yield Outcome(frame, points_at, grounder.ground(load_scene(folder / frame, perceiver), "that one"))
