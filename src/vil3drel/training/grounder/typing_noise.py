"""Sentences as people type them and as speech recognisers write them."""

import re
from collections.abc import Sequence
from random import Random

_FILLERS = ("um", "uh", "like", "you know", "er", "kind of", "just", "the", "that", "really", "over there")


def roughen(rng: Random, text: str, rare_words: Sequence[str]) -> str:
    """Noise that leaves the meaning: no punctuation, fillers, brand names, slips of the keyboard."""
    if rng.random() < 0.35:
        text = re.sub(r"[.,()]", "", text if rng.random() < 0.5 else text.replace("'", ""))
    words, roll = text.split(), rng.random()
    if len(words) < 2 or roll > 0.17:
        return text
    at = rng.randrange(len(words))
    if roll < 0.03:
        words.insert(at, rng.choice(_FILLERS))
    elif roll < 0.09 and "the" in words[:-1]:
        after = rng.choice([i for i, word in enumerate(words[:-1]) if word == "the"])
        if words[after + 1] not in ("one", "thing", "object", "item"):  # there, it would be taken for the noun
            words.insert(after + 1, rng.choice(rare_words))
    elif roll < 0.14:
        words = [word for word in words if word not in ("the", "a", "is", "that") or rng.random() < 0.4] or words
    elif len(word := words[at]) > 5:
        cut = rng.randrange(2, len(word) - 1)
        words[at] = word[:cut] + rng.choice((word[cut + 1 :], word[cut + 1] + word[cut] + word[cut + 2 :]))
    return " ".join(words)
