"""Leans the decoder toward the words that requests are made of, so that "ladle" is not heard as "label".

It knows every kind of object, and not which are in view: that would turn an absent object into a present one.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

from vil3drel.core.geometry import Array
from vil3drel.world.catalogue import CATALOGUE

# Added to the logit of a token that begins or continues a known phrase. A word that is clearly said still wins.
BONUS = 2.5
# After "the" or "blue", what is likelier still is a whole known word: "mug" and not "monk".
NOUN_BONUS = 5.5
_ADJECTIVES = (
    "red,orange,yellow,green,blue,purple,pink,brown,beige,black,white,gray,grey,small,large,big,little,tall,short"
)
_PLACES = (
    "left of,right of,in front of,behind,next to,on top of,under,above,between,near,corner,front,back,center,middle"
)
_OTHERS = "one,other,thing,first,second,third"


class Vocabulary:
    def __init__(self, encode: Callable[[str], list[int]]):
        phrases = {word for category in CATALOGUE.values() for word in category.words}
        phrases.update(f"{_ADJECTIVES},{_PLACES},{_OTHERS}".split(","))
        following = defaultdict(set)
        for tokens in (encode(f" {phrase}") for phrase in phrases):
            for length, token in enumerate(tokens):
                following[tuple(tokens[:length])].add(token)
        self._following = {prefix: list(tokens) for prefix, tokens in following.items()}
        self._longest = max(map(len, following))
        self._before_a_noun = {encode(f" {word}")[-1] for word in ("the", "The", *_ADJECTIVES.split(","))}
        first_words = (encode(f" {phrase.split()[0]}") for phrase in phrases if not phrase.endswith((" of", " to")))
        self._whole_words = [
            tokens[0] for tokens in (*first_words, encode(" left"), encode(" right")) if not tokens[1:]
        ]

    def favoured(self, logits: Array, written: Sequence[int]) -> Array:
        """The logits of the token after `written`, with the known phrases raised."""
        raised = logits.copy()
        for length in range(min(self._longest, len(written)) + 1):
            tokens = self._following.get(tuple(written[len(written) - length :]), [])
            raised[tokens] = logits[tokens] + BONUS
        # A known word that leads already needs no help, even if this is only its first piece.
        best = raised.argmax()
        if written and written[-1] in self._before_a_noun and raised[best] == logits[best]:
            raised[self._whole_words] = logits[self._whole_words] + NOUN_BONUS
        return raised
