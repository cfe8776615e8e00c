"""Whether words mention a thing at all, which tells a request from chatter and from a bare "that one"."""

import difflib
import re
from collections.abc import Container

from vil3drel.language.utterance import ARTICLE, MOVE, ORDER, plain_words
from vil3drel.world.catalogue import CATALOGUE

PLACEHOLDERS = frozenset(("one", "ones", "thing", "things", "object", "objects", "item", "items", "something"))
NOUNS = frozenset(plain_words(word) for category in CATALOGUE.values() for word in category.words) - PLACEHOLDERS
_LAST_WORDS = frozenset(noun.rpartition(" ")[2] for noun in NOUNS)
_LONGEST_NOUN = 3
# One letter added to or dropped from a word of five leaves this much in common; short words need more.
SLIP_SIMILARITY = 0.88

_FILLER = re.compile(
    r"\b(?:(?:id|would) like|what is|which is|where is|right (?:there|here|now)|(?:can|could|would|will) you"
    r"|(?:can|could|may) (?:i|we)(?: have)?|do you see|thank you|thanks|if you (?:can|could|dont mind)|let me have"
    rf"|(?:ill|lets)(?: have)?|gimme|whatever|guy|then|instead|actually|thats(?= the one)|{ORDER}"
    r"|um+|uh+|er|erm|hey|ok|okay|so|well|please|robot|just|now|no|yes|yeah|sorry|i|im|am|id|me|for|to|up|over|at|it"
    r"|mean|meant|whats|wheres|pointing|looking|look|the|a|an|this|that|these|those|there|here|one|thing|object|item)\b"
)
_POINTS_OUT = re.compile(rf"\b(?:this|that|these|those|one|thing|pointing|(?:over|right) t?here|{ORDER} it)\b|^t?here$")
_MOVES_THAT = re.compile(rf"\b{MOVE} (?:this|that|it)(?: one| thing)? (?:on|onto|in|into|under|next to|down|away)\b")
_ASKS = re.compile(
    rf"\b(?:{ORDER}|where|wheres|which|see|look|looking|point|like|mean)\b.* {ARTICLE} \w"
    rf"|^(?:(?:u[hm]+|no|ok|okay|so|just|please|robot|hey) )*{ARTICLE} "
    r"(?!(?:is|was|are|were)\b|.*(?<!that )(?<!which )\b(?:is|was|are|were)\b)"
    r"|(?<!\bno) (?:one|thing|object|item)s?\b|\b(?:some|any)thing\b"
)
_BACK_REFERENCES = frozenset(("other", "another", "different", "same", "again", "wrong", "is", "was", "thats"))
_SUBJECTS = frozenset(("i", "you", "we", "they", "he", "she"))
_ARTICLES = re.compile(ARTICLE)


def content_words(words: str) -> list[str]:
    """What is left without politeness, verbs and pointers: "could you hand me that red one" leaves "red"."""
    return _FILLER.sub("", words).split()


def is_bare(words: str) -> bool:
    """Whether the words only point, as in "that one" and "put this on the tray"."""
    return bool(_MOVES_THAT.search(words) or (_POINTS_OUT.search(words) and not content_words(words)))


def only_refers_back(words: str) -> bool:
    """Whether the words say nothing without an earlier turn, as in "the other one"."""
    content = content_words(words)
    return bool(content) and _BACK_REFERENCES.issuperset(content)


def first_noun(words: str, names: Container[str] = ()) -> str:
    """The first name of a thing, as it was said; "one" if a placeholder comes first; or else "".

    `names` adds to the catalogue's nouns.
    """
    tokens = words.split()
    for start, token in enumerate(tokens):
        before = tokens[start - 1] if start else ""
        if token in PLACEHOLDERS and before:
            return "one"
        for end in range(min(start + _LONGEST_NOUN, len(tokens)), start, -1):
            phrase, after = " ".join(tokens[start:end]), tokens[end] if end < len(tokens) else ""
            if not any(form in NOUNS or form in names for form in _forms(phrase)):
                continue
            verb = before in _SUBJECTS or (phrase in ("can", "watch") and after in (*_SUBJECTS, "out"))
            address = phrase == "robot" and not _ARTICLES.fullmatch(before)
            modifier = after != "can" and (after in NOUNS or after in PLACEHOLDERS)  # "the orange mug"
            longer = (" ".join(tokens[end : end + count]) for count in range(2, _LONGEST_NOUN + 1))
            modifier |= phrase == "orange" and any(form in NOUNS for words in longer for form in _forms(words))
            if not (verb or address or modifier):
                return phrase
    return ""


def _forms(phrase: str) -> tuple[str, ...]:
    return (phrase, phrase[:-1], phrase.removesuffix("es")) if phrase.endswith("s") else (phrase,)


def mentions_a_thing(words: str, names: Container[str] = ()) -> bool:
    """A noun that the catalogue lacks, or a misspelt one, counts when it is asked for as a thing would be."""
    if first_noun(words, names) not in ("", "one") or _ASKS.search(words):
        return True
    # With no article to go by, a short phrase counts if it ends one slip of the finger from a noun: "red botle".
    content = content_words(words)
    return 0 < len(content) <= 2 and bool(difflib.get_close_matches(content[-1], _LAST_WORDS, 1, SLIP_SIMILARITY))
