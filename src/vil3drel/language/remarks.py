"""Tells a remark about a thing ("thanks, that one is perfect", "the mug is hot") from a request for it."""

import re
from dataclasses import replace

from vil3drel.language.utterance import ARTICLE, CLAUSE_END, ORDER, Utterance, any_of, plain_words, read_utterance

_PRAISE = any_of(
    "nice lovely beautiful good great perfect fine cool cute wonderful just_right exactly_right awful ugly terrible"
)
_LEAD_IN = any_of("oh ah wow well ok okay yes yeah and but so hey robot thanks thank_you")
_REQUEST = re.compile(
    rf"\b(?:{ORDER}|please|wheres?|which|gimme|id like|would like|looking for|(?:can|could|would|will|may) (?:you|i))\b"
)
# What follows "is" in a description that singles a thing out: a noun, a place, a colour, a size or a shape.
_DESCRIBES = any_of(
    f"{ARTICLE} one on in at to by of near next under above below behind beside between against left right front back "
    r"red orange yellow green blue purple pink brown beige black white gr[ae]y big\w* larg\w+ small\w* tall\w* \w+most"
    r" closest nearest farthest furthest here there facing open closed round square rectangular circular"
)
_IS = any_of("is was are were isnt wasnt looks looked seems smells tastes feels")
# Up to the main verb, which the verb of "the mug that is empty" is not.
_SUBJECT = rf"{ARTICLE}(?: (?!(?:{_IS}|that|which|and)\b)\w+)*"
_DID = any_of(r"already love hate bought broke found made took gave brought ate drank did got \w+ed")
_STILL_ASKS = any_of("asked wanted needed pointed mentioned dropped misplaced")
_REMARK = re.compile(
    rf"(?:{_LEAD_IN} )*(?:"
    rf"(?:thanks|thank you|well done|{_PRAISE} (?:job|work))(?: \w+){{0,2}} (?:for|with|on) "
    rf"|(?:thats|its|(?:that|this|it) (?:is|was)|what|such) an? (?:\w+ )?{_PRAISE}\b"
    r"|(?:nice|lovely|beautiful) \w+$"
    rf"|(?:i|ive|we|you|youve|he|she|they) (?:have |just |really )?(?!{_STILL_ASKS}){_DID}\b"
    rf"|(?:{_SUBJECT} {_IS}|th(?:at|is) ones)\b(?:(?: \w+)? {_PRAISE}\b|(?!$)(?!.*\b{_DESCRIBES}\b))"
    rf"|{_SUBJECT} work(?:s|ed)$)"
)
_GOES_ON = re.compile(rf"\b(?:{ARTICLE}|it|its|them)\b")
_TAKES_IT = re.compile(rf"\b{ORDER} (?:me )?(?:it|them)\b")
_NEXT_REQUEST = re.compile(rf"\b(?:now|then|next(?! to))\b|{_REQUEST.pattern}")


def read_request(sentence: str) -> Utterance:
    """`read_utterance`, for the part of the sentence that is no remark."""
    whole, request = read_utterance(sentence), _without_remarks(sentence)
    if request == sentence or not whole.wanted:
        return whole
    return read_utterance(request) if request else replace(whole, remark=True)


def _without_remarks(sentence: str) -> str:
    """What a sentence asks for besides its remarks: "" if nothing, and all of it if the request leans on them.

    "The mug is hot, now the bowl" leaves "now the bowl". "The mug is empty, take it" stays whole.
    """
    clauses = [words for clause in CLAUSE_END.split(sentence.lower()) if (words := plain_words(clause))]
    others = [clause for clause in clauses if not _REMARK.match(clause) or _REQUEST.search(clause)]
    rest = " ".join(others)
    if len(others) == len(clauses) or _TAKES_IT.search(rest):
        return sentence
    if _NEXT_REQUEST.search(rest):
        return rest
    return sentence if _GOES_ON.search(rest) else ""
