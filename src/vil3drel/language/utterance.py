"""What kind of thing a sentence does: asks, forbids, wants several, takes a side. It never picks an object."""

import re
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

from vil3drel.core import limits
from vil3drel.core.errors import InputError


class Perspective(Enum):
    """Whose left and right the sentence uses."""

    EITHER = "either"
    SPEAKER = "speaker"
    ROBOT = "robot"


LONG_DESCRIPTION_WORDS = 10


def any_of(words: str) -> str:
    return "(?:" + "|".join(word.replace("_", " ") for word in words.split()) + ")"


ARTICLE = any_of("the a an that this those these my your his her our their")
MOVE = any_of("put place move set drop pour throw stack hang lay")
ORDER = any_of(f"take get grab pick bring hand give pass fetch find show use lift open go touch want need {MOVE}")
_SIDE = any_of("left right front back side end view viewpoint perspective point_of_view")
_BESIDE = any_of("of behind near nearest nearer closest closer beside by from before facing next_to close_to")

CLAUSE_END = re.compile(r"[,;:!?]|\.(?!\d)| - |(?<!thing) but |(?= (?:and not|rather than|instead of|except) )")
_NEGATION = any_of(
    "dont donot dnot don_t not never cannot cant wont shouldnt mustnt didnt no_need no_longer "
    "avoid ignore forget skip leave except "
    "without_touching anything_but everything_but rather_than instead_of stay_away keep_away keep_off hands_off "
    "neither quit"
)
_HALT = any_of("stop halt cancel abort freeze never_mind nevermind forget_it forget_that no_thanks no_thank_you")
_FORBIDS = re.compile(rf"\b(?:{_NEGATION}|{_HALT})\b(?! sign| ?watch)")
_ENDS_IN_HALT = re.compile(rf"(?<!door )(?<!bus )(?<!\bthe )\b{_HALT}(?: that| it| please| now)*$")
_HARMLESS = re.compile(
    r"\b(?:(?:dont|do not) (?:forget|mind|know|see)|(?:cant|cannot) (?:find|reach|see|get)|why (?:dont|not)"
    r"|(?:cant|wont) you|not too much trouble|not sure|did \w+ leave|i forget wh\w+)\b"
)
# The thing is named first: "the mug must not be touched".
_FORBIDS_AFTER = re.compile(
    r"(?<!that )(?<!which )\b(?:(?:must|should|may|can|is) ?(?:not|nt|never) (?:to )?be \w+(?:ed|en)"
    r"|(?:must|should|can|has to) stay|(?:is not|isnt) (?:what|the one) i)\b"
)
_ANY_BUT = re.compile(r"\b((?:any|either|every|all)\b[^,.]*?) but (?=the |that |this )")
# Unlike "don't", these end at "and": "ignore the mug and take the bowl".
_DISMISSES = re.compile(
    rf"^((?:{_HALT}|ignore|forget|skip|leave)\b.*?) (?:and |then )*(?={ORDER} (?:me |up )?{ARTICLE} )"
)
_FIRST_PHRASE = re.compile(rf"\b{ARTICLE}\b")
_FRESH_ORDER = re.compile(rf"(?:just |only |please |instead |i )*{ORDER} (?:me |up )?{ARTICLE} ")
# Speech comes without commas, so a clause also ends where an order or a negation begins.
_NEXT_CLAUSE = re.compile(
    r"(?<!\bis)(?<!\bare)(?<!thats)(?<!\bdo)(?<!\band)(?<!\bto)(?<!\bor)(?<!dont)(?<!not)"
    r"(?<!cant)(?<!\bi)(?<!\byou) "
    rf"(?=not {ARTICLE} |(?:dont|do not) {ORDER} |{_FRESH_ORDER.pattern})"
)
_SELF_CONTAINED = re.compile(rf"(?:no |and )?not|except|rather|instead|{_HALT}(?: that| it)?$")
_TAKES_BACK = re.compile(rf"\b(?:{ORDER}|leave|forget) (?:it|that)(?: up| alone)?$")
_CORRECTION = re.compile(rf"^.*\b(?:no wait|wait no|i mean|i meant|no actually|sorry) (?={ARTICLE} (?!(?:\w+ )?one\b))")
# With no noun of its own, "what is behind the mug" would be taken to ask for the mug.
_PLACE = any_of("to on in at left right next behind under above below between beside near by closest nearest")
_WHAT_IS = re.compile(rf"\bwhat(?:ever)?(?:s| is) (?=(?:just |directly )?{_PLACE}\b)")

_MINE = re.compile(rf"\bmy (?:own |far )?{_SIDE}|\b(?:{_BESIDE}|(?:nearest|closest|closer) to) me\b|\b(?:as|where) i")
_YOURS = re.compile(
    rf"\b(?:your|robots) (?:own |far )?{_SIDE}|\b(?:as|where) you"
    rf"|\b(?:{_BESIDE}|(?:nearest|closest|closer) to) (?:you|the robot|the camera)\b"
)
_DEICTIC = re.compile(r"\b(?:this|these|those|there|here|pointing|looking at)\b|\bthat\b(?! is| are| has| was)")
_SHOWS_A_PLACE = re.compile(
    rf"\b{MOVE}\b.* (?:on|onto|in|into|to|under|there|here|by|near|beside|behind)\b"
    r"|\bthe .* (?:of|to|on|in|under|by|near|beside|behind) (?:this|that)\b"
)
_ALL = any_of("both all every each everything several a_few a_couple")
_NUMBER = any_of("two three four five six 2 3 4 5 6")
_PREAMBLE = any_of(
    "um uh hey ok okay so now no yes robot please can could would will you i id like to me us up just mean where are"
)
_SEVERAL = re.compile(
    rf"^(?:(?:{ORDER}|{_PREAMBLE}) )*(?:{_ALL}\b(?! right| the way)|(?:{ARTICLE} )?{_NUMBER} (?:\w+ ){{0,2}}\w+s\b)"
    r"(?!.*\bone\b)"
    r"|\b(?:them|those|these) (?:both|all)\b"
)
_RELATION = re.compile(r"\b(?:between|of|to|on|in|by|near|with|behind|under|above|beside|from|is|has|and)\b")
_SECOND_THING = re.compile(rf"and {ARTICLE} ")


@dataclass(frozen=True)
class Utterance:
    """`wanted` is the part that asks for something, in plain words, and `rejected` holds the parts that forbid.

    `deictic` means that it leans on a gesture ("that mug"), and `shows_place` that the gesture may be at
    something other than the target: "put the mug there", "the mug next to that". A `remark` only
    comments on a thing.
    """

    wanted: str
    rejected: tuple[str, ...] = ()
    perspective: Perspective = Perspective.EITHER
    deictic: bool = False
    shows_place: bool = False
    several: bool = False
    remark: bool = False


@lru_cache(maxsize=4096)  # every scene repeats the same names
def plain_words(text: str) -> str:
    """Lower case, with no punctuation and no apostrophes of any shape."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("['\u2018\u2019\u02bc`\u00b4]", "", text.lower())))


def read_utterance(sentence: str) -> Utterance:
    if not isinstance(sentence, str):
        raise InputError(f"the sentence must be text, not {type(sentence).__name__}")
    limits.SENTENCE.check(len(sentence), "the sentence")
    if not sentence.strip():
        raise InputError('the sentence is empty; say which object you mean, as in "the red mug"')
    wanted = plain_words(sentence)
    rejected: tuple[str, ...] = ()
    if _ENDS_IN_HALT.search(wanted):
        return Utterance("", (wanted,))
    sentence = _ANY_BUT.sub(r"\1 except ", sentence.lower())
    if _FORBIDS.search(plain_words(sentence)) or _FORBIDS_AFTER.search(wanted):
        kept, rejected = _split_off_prohibitions(sentence)
        # In a long description, "not by the window" is one clue among many, and the network weighs it with the rest.
        if kept and len(kept.split()) > LONG_DESCRIPTION_WORDS and wanted.startswith(kept[:20]):
            rejected = ()
        wanted = kept if rejected else wanted
    wanted = _WHAT_IS.sub("the thing ", _CORRECTION.sub("", wanted))
    mine, yours = _MINE.search(wanted), _YOURS.search(wanted)
    perspective = Perspective.EITHER
    if bool(mine) != bool(yours):
        perspective = Perspective.SPEAKER if mine else Perspective.ROBOT
    deictic, shows_place = bool(_DEICTIC.search(wanted)), bool(_SHOWS_A_PLACE.search(wanted))
    return Utterance(wanted, rejected, perspective, deictic, shows_place, _wants_several(wanted))


def _split_off_prohibitions(sentence: str) -> tuple[str, tuple[str, ...]]:
    """A clause forbids when it is negated before it names anything, which "the mug that is not red" is not.

    A forbidden action reaches over the clauses after it, up to the next order that follows a named thing.
    """
    wanted: list[str] = []
    rejected: list[str] = []
    reaching = False
    for punctuated in CLAUSE_END.split(sentence):
        for clause in filter(None, _NEXT_CLAUSE.split(_DISMISSES.sub(r"\1 ", plain_words(punctuated)))):
            opening = _FIRST_PHRASE.split(_HARMLESS.sub("", clause), maxsplit=1)[0]
            if _FORBIDS.search(opening) or _FORBIDS_AFTER.search(clause):
                rejected.append(clause)
                reaching = not _SELF_CONTAINED.match(clause) and not _FORBIDS_AFTER.search(clause)
                if _TAKES_BACK.search(clause):
                    wanted.clear()
            elif reaching and not (_FRESH_ORDER.match(clause) and _FIRST_PHRASE.search(rejected[-1])):
                rejected[-1] += f" {clause}"
            else:
                wanted.append(clause)
                reaching = False
    return " ".join(wanted), tuple(rejected)


def _wants_several(words: str) -> bool:
    """ "Both mugs" and "the mug and the bowl" do; "the mug between the two bowls" does not."""
    phrase = _FIRST_PHRASE.search(words)
    link = phrase and _RELATION.search(words, phrase.end())
    second = link and not re.search("between|facing|looking", words) and _SECOND_THING.match(words, link.start())
    return bool(second or _SEVERAL.search(words))
