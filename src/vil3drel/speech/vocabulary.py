"""How unlike a request a transcript is, so that "the ladle" is not heard as "the label"."""

import re
from bisect import bisect_left
from enum import Enum
from functools import lru_cache

from vil3drel.core.scene import Scene
from vil3drel.world.catalogue import CATALOGUE
from vil3drel.world.paint import COLOUR_WORDS

# Log odds against an unknown word where a thing is being named. A word that is clearly said still wins.
UNKNOWN = 8.0
# The same against a thing that is not in view, and against a plural. They settle only what sounds nearly alike.
UNSEEN, PLURAL = 2.5, 1.5
# The same against a word after the noun with no link ("the box piece"), or a link with no noun ("the little behind").
UNLINKED = 3.0
# A name is in view when some object bears it with this probability.
MIN_NAME_SHARE = 0.1
_WORD = re.compile(r"[a-z0-9']+|[.,?!]")
_DETERMINERS = frozenset(("the", "my", "your", "his", "her"))
_MODIFIERS = frozenset(COLOUR_WORDS) | frozenset(
    _WORD.findall(
        "gray small large big little tall short long smaller larger bigger taller shorter smallest largest biggest "
        "tallest shortest left right front back center middle corner top bottom upper lower leftmost rightmost far "
        "nearest closest farthest furthest first second third fourth last other same dark light wooden plastic metal "
        "round square empty full open closed"
    )
)
# Modifiers that need no noun: "on the left", "the orange".
_STAND_ALONE = frozenset(("left", "right", "front", "back", "center", "middle", "corner", "top", "bottom", "orange"))
_PLACEHOLDERS = ("one", "thing", "object", "item", "side", "end", "edge")
_LINKS = frozenset(
    _WORD.findall(
        ". , ? ! of to in on at by for from with and or but not is that that's which next near behind beside between "
        "under above below over inside there here please now up i i'm you don't do no never stop wait thanks thank"
    )
)


def _plain(phrase: str) -> str:
    return " ".join(_WORD.findall(phrase.lower()))


_NOUNS = frozenset(_plain(word) for category in CATALOGUE.values() for word in category.words)


class _State(Enum):
    """Where a text has got to: "hand me", "hand me the", "hand me the left", "hand me the left mug"."""

    OUTSIDE, NOUN_DUE, MAY_NAME, NAMED = range(4)


class Vocabulary:
    """The words of `context` are known too. `in_view` names the objects seen, and is empty if that is not known."""

    def __init__(self, context: str = "", in_view: frozenset[str] = frozenset()):
        seen = {_plain(word) for name in in_view for word in (CATALOGUE[name].words if name in CATALOGUE else (name,))}
        seen |= {noun.rpartition(" ")[2] for noun in seen}
        nouns = dict.fromkeys(_NOUNS, UNSEEN if in_view else 0.0) | dict.fromkeys((*seen, *_PLACEHOLDERS), 0.0)
        self._nouns = {f"{noun}s": cost + PLURAL for noun, cost in nouns.items()} | nouns
        self._expected = set(_WORD.findall(context.lower()))
        self._longest = max(noun.count(" ") for noun in nouns) + 1
        self._known = sorted({*self._nouns, *self._expected, *_MODIFIERS, *_LINKS})

    def oddness(self, text: str, finished: bool) -> float:
        """Log odds against the text. Unless it is `finished`, its end may be the beginning of a known phrase."""
        words = _WORD.findall(text.lower())
        total, at, state = 0.0, 0, _State.OUTSIDE
        while at < len(words) and (finished or not self._begins_a_phrase(" ".join(words[at:]))):
            noun = self._noun_at(words[at : at + self._longest])
            cost, state = self._step(noun or words[at], state)
            total, at = total + cost, at + noun.count(" ") + 1
        return total

    def _step(self, phrase: str, state: _State) -> tuple[float, _State]:
        if phrase in _DETERMINERS or phrase in _MODIFIERS:
            return 0.0, _State.MAY_NAME if phrase in _STAND_ALONE else _State.NOUN_DUE
        if state is _State.OUTSIDE or (phrase == "," and state is not _State.NAMED):
            return 0.0, state
        if phrase in _LINKS:
            return UNLINKED * (state is _State.NOUN_DUE), _State.OUTSIDE
        if phrase in self._nouns:
            return self._nouns[phrase] + UNLINKED * (state is _State.NAMED), _State.NAMED
        if phrase in self._expected:
            return 0.0, _State.MAY_NAME
        return (UNLINKED, _State.OUTSIDE) if state is _State.NAMED else (UNKNOWN, _State.NAMED)

    def _noun_at(self, words: list[str]) -> str:
        phrases = (" ".join(words[:end]) for end in range(len(words), 0, -1))
        return next((phrase for phrase in phrases if phrase in self._nouns), "")

    def _begins_a_phrase(self, text: str) -> bool:
        return self._known[bisect_left(self._known, text) % len(self._known)].startswith(text)


vocabulary_of = lru_cache(maxsize=2)(Vocabulary)


def names_a_thing(text: str) -> bool:
    """Whether the naming of a thing has begun. No text is odd before that."""
    return any(word in _DETERMINERS or word in _MODIFIERS for word in _WORD.findall(text.lower()))


def names_in(scene: Scene) -> frozenset[str]:
    return frozenset(name for item in scene.objects for name, share in item.names if share >= MIN_NAME_SHARE)
