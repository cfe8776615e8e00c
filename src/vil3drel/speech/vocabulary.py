"""Leans the decoder toward the words that requests are made of, so that "ladle" is not heard as "label".

It knows every kind of object, and not which are in view: that would turn an absent object into a present one.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

from vil3drel.core.geometry import Array
from vil3drel.world.catalogue import CATALOGUE

# Added to the logit of a token that begins or continues a known phrase. A word that is clearly said still wins.
BONUS = 2.5
_DESCRIBING = (
    "red,orange,yellow,green,blue,purple,pink,brown,beige,black,white,gray,small,large,big,little,tall,short,"
    "left of,right of,in front of,behind,next to,on top of,under,above,between,near,corner,back,center,middle"
)


class Vocabulary:
    def __init__(self, encode: Callable[[str], list[int]]):
        phrases = {word for category in CATALOGUE.values() for word in category.words} | set(_DESCRIBING.split(","))
        following = defaultdict(set)
        for tokens in (encode(f" {phrase}") for phrase in phrases):
            for length, token in enumerate(tokens):
                following[tuple(tokens[:length])].add(token)
        self._following = {prefix: list(tokens) for prefix, tokens in following.items()}
        self._longest = max(map(len, following))

    def favoured(self, logits: Array, written: Sequence[int]) -> Array:
        """The logits of the token after `written`, with the known phrases raised."""
        raised = logits.copy()
        for length in range(min(self._longest, len(written)) + 1):
            tokens = self._following.get(tuple(written[len(written) - length :]), [])
            raised[tokens] = logits[tokens] + BONUS
        return raised
