"""Everyday categories: what they are called, how large they are, and where they are found.

The entries in catalogue.csv are model-labelled, from general knowledge.
"""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast

from vil3drel.core.geometry import Vector, as_vector

Placement = Literal["surface", "floor", "wall", "ceiling", "structure"]


@dataclass(frozen=True)
class Category:
    """`synonyms` name the same thing; `kinds` are more general words, the most usual first.

    `size` is a typical width, depth and height in metres. `colours` is empty where any colour is likely.
    """

    name: str
    synonyms: tuple[str, ...]
    kinds: tuple[str, ...]
    size: Vector
    colours: tuple[str, ...]
    placement: Placement

    @property
    def words(self) -> tuple[str, ...]:
        """Every noun that is true of it."""
        return (self.name, *self.synonyms, *self.kinds)


def _read() -> dict[str, Category]:
    def items(cell: str) -> tuple[str, ...]:
        return tuple(cell.split(";")) if cell else ()

    with Path(__file__).with_suffix(".csv").open(encoding="utf-8") as file:
        return {
            row["name"]: Category(
                row["name"],
                items(row["synonyms"]),
                items(row["kinds"]),
                as_vector(float(side) / 100 for side in row["size_cm"].split()),
                tuple(row["colours"].split()),
                cast(Placement, row["placement"]),
            )
            for row in csv.DictReader(file)
        }


CATALOGUE = _read()
