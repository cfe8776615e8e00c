"""Sentences as people type them, brought to the one form that the grounder reads."""

import re
import unicodedata
from collections.abc import Container, Iterable
from functools import cache, lru_cache

from vil3drel.world.catalogue import CATALOGUE
from vil3drel.world.paint import COLOUR_WORDS

_WORD = re.compile(r"[a-z]{3,}")
_APOSTROPHES = str.maketrans("\u2018\u2019\u02bc`", "''''")
# The words that carry a sentence's meaning besides its nouns and colours, the commonest first.
_KEY_WORDS = (
    "the left right front behind next near closest nearest farthest furthest between under above below middle corner "
    "leftmost rightmost second third fourth first from with that bigger biggest larger largest smaller smallest small "
    "large taller tallest shorter shortest facing opposite across beside underneath beneath bottom center centre gray "
    "closer further farther against please thing object"
)


@lru_cache(maxsize=4096)  # every scene repeats the same names
def tidy(text: str) -> str:
    """Lower case, with no quotation marks, and no punctuation at either end."""
    text = unicodedata.normalize("NFKC", text).lower().translate(_APOSTROPHES)
    text = re.sub(r"[^\w,.'()-]+|_|(?<!\w)'|'(?!\w)", " ", re.sub(r"[!?;:]", ".", text))
    return re.sub(r" ?([.,])[., ]*", r"\1 ", " ".join(text.split())).strip(" .,-")


def _slips(word: str) -> list[str]:
    """Two words that share one of these differ by a missing, extra, wrong or swapped letter."""
    return [word, *(word[:i] + word[i + 1 :] for i in range(len(word)))]


def _index(words: Iterable[str]) -> dict[str, str]:
    return {slip: word for word in reversed(list(words)) for slip in _slips(word)}


@cache
def _everyday() -> tuple[frozenset[str], dict[str, str]]:
    nouns = " ".join(word for category in CATALOGUE.values() for word in category.words)
    words = dict.fromkeys([*_KEY_WORDS.split(), *COLOUR_WORDS, *_WORD.findall(nouns)])
    return frozenset(words), _index(words)


def correct(text: str, dictionary: Container[str], labels: Iterable[str] = ()) -> str:
    """Mends words that are not in `dictionary` and are one slip from a label or an everyday word."""
    if all(word in dictionary for word in _WORD.findall(text)):
        return text
    everyday, index = _everyday()
    present = dict.fromkeys(_WORD.findall(" ".join(labels)))

    def mend(match: re.Match[str]) -> str:
        word = match[0]
        if word in dictionary or any(
            form in everyday or form in present for form in (word, word[:-1] * (word[-1] == "s"))
        ):
            return word
        slips = _slips(word)
        alike = (known for known in present if abs(len(known) - len(word)) < 2 and set(slips) & set(_slips(known)))
        return next(alike, None) or next((index[slip] for slip in slips if slip in index), word)

    return _WORD.sub(mend, text)
