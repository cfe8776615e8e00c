"""The few sentence forms whose meaning can be checked exactly. Any other wording is left to the network."""

import re
from collections.abc import Container
from dataclasses import dataclass

from vil3drel.language.mentions import PLACEHOLDERS, content_words, first_noun
from vil3drel.language.utterance import ARTICLE, MOVE

MIDDLE = 0
COLOUR = "red|orange|yellow|green|blue|purple|pink|brown|beige|black|white|gr[ae]y"
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_NTH = rf"(?P<nth>{'|'.join(_ORDINALS)}|last|[1-9]\d?(?:st|nd|rd|th))"
# Each word for the start of an order: the quantity, and 1 if it rises from there.
_ORDERS = {
    word: (quantity, sign)
    for quantity, rising, falling in (
        ("rightward", "left leftmost", "right rightmost"),
        ("range", "front closest nearest", "back farthest furthest"),
        ("level", "bottom lowest", "top highest"),
        ("volume", "smallest", "biggest largest"),
        ("height", "shortest", "tallest"),
    )
    for words, sign in ((rising, 1), (falling, -1))
    for word in words.split()
}
_FROM = re.compile(
    r" (?:counting |starting )?(?:from|on) (?:the |my |your )?(?:far )?(left|right|front|back|top|bottom)"
    r"(?: hand)?(?: side)?(?: to (?:the )?(?:left|right))?(?= )(?! of | corner | \w+ corner )"
)
_SUPERLATIVE = "|".join(word for word in _ORDERS if word.endswith("st"))
_RANK = re.compile(
    rf"(?: that is| thats| which is)?(?: the)? (?:{_NTH}(?: (?P<end>{_SUPERLATIVE}))?"
    r"|medium(?: sized?)?|(?:mid|middle) ?sized?)(?= )"
)
_TO_VIEWER = re.compile(r" (?:to|from) (?:me|you|us|the camera|the robot)(?= )")
_POLITE_END = re.compile(r"(?: (?:please|for me|to me|thanks|thank you|now))+$")
_LEADS_ELSEWHERE = re.compile(r"\b(?:of|facing|looking|from|next|near|behind|beside|between|on|in|under|by|with|not)\b")
_MARK = "#"  # stands where the ordinal was
_AFTER_COUNTED = re.compile(rf"(?P<mark> {_MARK}(?: one)?)?(?P<place> (?:on|in) the \w+)?")
_ARTICLE = re.compile(rf"\b{ARTICLE}\b")

_RELATIONS = {
    "left_of": "(?:(?:to|on) )?(?:the )?left(?: side)? of",
    "right_of": "(?:(?:to|on) )?(?:the )?right(?: side)? of",
    "behind": "behind",
    "in_front_of": "in front of",
    "on": "on|on top of",
    "inside": "in|inside|inside of",
    "below": "under|underneath|beneath|below",
    "above": "above",
    "next_to": "(?:right )?(?:next to|beside)",
    "near": "near|by|close to|(?:closest|nearest) to|(?:farthest|furthest) from",
    "between": "(?:in )?between",
}
_PLACE = re.compile(
    r"(?: that is| thats| which is)?(?: sitting| standing| lying)?(?: just| directly)? "
    rf"(?:{'|'.join(f'(?P<{name}>{words})' for name, words in _RELATIONS.items())}) (?=the |an? |my )"
)
_MOVES = re.compile(rf"\b(?:{MOVE}|want|need|like)\b")
_MAX_LANDMARK_WORDS = 4
_LAST_COLOUR = re.compile(rf"(?<!non )(?<!and )(?<!or )\b({COLOUR}) $")
_NAMED_BY_COLOUR = re.compile(
    r"(?:(?:red|white) wine|(?:black|white) coffee|(?:green|black|white|red) tea"
    r"|\w+ (?:juice|soda|pepper|bean|rice|sugar|sauce|paint|ink|pen|marker))s?\b(?! (?:holder|maker|pot|machine))"
)


@dataclass(frozen=True)
class Count:
    """The `nth` (from 1, or `MIDDLE`) of what `among` describes. `signs` are the ways in which it may be counted."""

    among: str
    nth: int
    quantity: str
    signs: tuple[int, ...]


@dataclass(frozen=True)
class Place:
    """What `subject` describes stands in `relation` to things with the `landmarks` nouns, and those `colours`."""

    subject: str
    relation: str
    landmarks: tuple[str, ...]
    colours: tuple[str, ...]


def split_at_noun(words: str, noun: str) -> tuple[str, str] | None:
    """The words before the target's noun and those after it, unless a place or a viewpoint comes first."""
    found = re.search(rf"\b(?:{'|'.join(PLACEHOLDERS) if noun == 'one' else re.escape(noun)})\b", words)
    if found is None or _LEADS_ELSEWHERE.search(words, 0, found.start()):
        return None
    return words[: found.end()], _POLITE_END.sub("", words[found.end() :])


def read_colour(words: str, noun: str) -> str:
    """The colour just before the noun, as in "the big red mug", or "". Green tea and a red pen may look any colour."""
    parts = split_at_noun(words, noun)
    said = parts and _LAST_COLOUR.search(parts[0].rsplit(" ", len(noun.split()))[0] + " ")
    return said[1].replace("gray", "grey") if said and not _NAMED_BY_COLOUR.match(f"{said[1]} {noun}") else ""


def read_count(words: str, noun: str) -> Count | None:
    """As in "the third red mug from the left", "the second biggest box" and "the medium bowl"."""
    if not (rank := _RANK.search(words := f" {words} ")) or rank[0].split()[-1] in noun.split():
        return None
    rest = _TO_VIEWER.sub("", f"{words[: rank.start()]} {_MARK}{words[rank.end() :]}")
    side = _FROM.search(rest) if rank["nth"] and not rank["end"] else None
    start = rank["end"] or (side and side[1])
    parts = split_at_noun((_FROM.sub("", rest, 1) if side else rest).strip(), noun)
    if parts is None or not (after := _AFTER_COUNTED.fullmatch(parts[1])):
        return None
    phrase = _ARTICLE.split(parts[0])[-1].split()
    if _MARK not in phrase and not (after["mark"] and start):  # "first get the mug", "get the mug first"
        return None
    phrase = phrase[phrase.index(_MARK) + 1 :] if _MARK in phrase else phrase
    among = f"the {' '.join(phrase)}{after['place'] or ''}"
    if not (word := rank["nth"]):
        return Count(among, MIDDLE, "volume", (1,))
    nth = 1 if word == "last" else _ORDINALS.index(word) + 1 if word in _ORDINALS else int(word[:-2])
    if start and word == "last":  # the last on the left is the leftmost, and the last from the left the rightmost
        return Count(among, 1, _ORDERS[start][0], (_ORDERS[start][1] * (-1 if side and "from" in side[0] else 1),))
    if start:
        return Count(among, nth, _ORDERS[start][0], (_ORDERS[start][1],))
    return Count(among, nth, "rightward", (1, -1)) if noun != "one" else None


def read_place(words: str, noun: str, names: Container[str]) -> Place | None:
    """As in "the mug left of the kettle", with nothing after the landmark. `names` adds to the catalogue's nouns."""
    parts = split_at_noun(words, noun)
    if parts is None or not (link := _PLACE.match(parts[1])):
        return None
    opening = " ".join(_ARTICLE.split(parts[0])[:-1])
    if _MOVES.search(opening) or content_words(opening):  # in "slide the mug under the tap", it is not there yet
        return None
    phrases = parts[1][link.end() :].split(" and ")
    nouns = tuple(first_noun(phrase, names) for phrase in phrases)
    plain = all(
        own not in ("", "one") and phrase.endswith(own) and len(phrase.split()) <= _MAX_LANDMARK_WORDS
        for own, phrase in zip(nouns, phrases, strict=True)
    )
    if not plain or len(nouns) != (2 if link.lastgroup == "between" else 1):
        return None
    return Place(parts[0], str(link.lastgroup), nouns, tuple(map(read_colour, phrases, nouns)))
