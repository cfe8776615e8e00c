"""Draws wording from phrases.yaml."""

import re
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import yaml

_TOKEN = re.compile(r"[{}|]|@[a-z_]+|[^{}|@]+")
# Longer names first, so that "$ns" is not read as "$n" and "$smost" is "$s" and "most".
_SLOT = re.compile(r"\$(count|place|adj|nth|as|ns|[a-z])")

COUNTS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
ORDINALS = ("first", "second", "third", "fourth", "fifth")


@cache
def _book() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name("phrases.yaml").read_text(encoding="utf-8"))


@cache
def _parse(line: str) -> list[Any]:
    """A list of texts, "@parts" and choices; a choice is a list of such lists."""
    stack: list[list[list[Any]]] = [[[]]]
    for token in _TOKEN.findall(line.removeprefix("~")):
        if token == "{":
            stack.append([[]])
        elif token == "|":
            stack[-1].append([])
        else:
            piece = stack.pop() if token == "}" else token
            stack[-1][-1].append(piece)
    return stack[0][0]


def clause_kinds() -> list[str]:
    return list(_book()["clauses"])


def plural(noun: str) -> str:
    head, of, rest = noun.partition(" of ")
    if head.endswith(("ss", "x", "ch", "sh")):
        head += "es"
    elif head.endswith("shelf"):
        head = head[:-1] + "ves"
    elif re.search("[^aeiou]y$", head):
        head = head[:-1] + "ies"
    elif not head.endswith("s"):
        head += "s"
    return head + of + rest


class Phrasebook:
    """With `held_out`, wording that training never sees is used wherever there is some."""

    def __init__(self, rng: Random, held_out: bool = False):
        self.rng, self.held_out = rng, held_out
        self.used_held_out = False

    def has(self, clause: str) -> bool:
        return clause in _book()["clauses"]

    def forms(self, clause: str) -> dict[str, list[str]]:
        return _book()["clauses"][clause]

    def sentence(self, kind: str, **slots: str) -> str:
        return self.say(_book()["sentences"][kind], slots)

    def part(self, name: str) -> str:
        return self._expand([f"@{name}"])

    def say(self, lines: list[str], slots: dict[str, str]) -> str:
        return _SLOT.sub(lambda match: slots[match[1]], self._draw(lines))

    def _draw(self, lines: list[str]) -> str:
        unseen = [line for line in lines if line[0] == "~"]
        if unseen and self.held_out:
            self.used_held_out = True
            return self._expand(_parse(self.rng.choice(unseen)))
        return self._expand(_parse(self.rng.choice([line for line in lines if line[0] != "~"] if unseen else lines)))

    def _expand(self, pieces: list[Any]) -> str:
        text = ""
        for piece in pieces:
            if isinstance(piece, list):
                text += self._expand(self.rng.choice(piece))
            else:
                text += self._draw(_book()["parts"][piece[1:]]) if piece[0] == "@" else piece
        return text
