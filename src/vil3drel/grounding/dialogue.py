"""The second turn: "the red one", "yes", "no, the other one", "mine", or a new gesture."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from vil3drel.core.answer import Status
from vil3drel.core.cues import Cues
from vil3drel.core.scene import Scene
from vil3drel.grounding import replies
from vil3drel.grounding.decision import FITS
from vil3drel.grounding.grounder import Grounder, Verdict
from vil3drel.language.descriptions import ORDINALS, Description
from vil3drel.language.mentions import content_words, first_noun, is_bare, mentions_a_thing
from vil3drel.language.remarks import read_request
from vil3drel.language.utterance import ORDER, Perspective, Utterance, plain_words

_YES = re.compile(r"(?:(?:yes|yeah|yep|yup|correct|exactly|sure|ok|okay|thats (?:it|right|the one)|please) ?)+")
_OTHER = re.compile(r"(?:(?:no|nope|not|wrong|other|another|different|thats|is|was) ?)*")
_NO = re.compile(r"\b(?:no(?! thank)|nope|not|wrong|other|another|different)\b")
_ASKS_FOR_OTHER = re.compile(r"\b(?:other|another|different)\b")
_ANY = re.compile(
    r"(?:any|either|whichever|whatever)(?: one| of them)?(?: is fine| will do| you like)?(?: please)?"
    r"|(?:i )?dont (?:care|mind)(?: which)?|(?:it )?doesnt matter(?: which)?"
)
_PARDON = re.compile(r"(?:(?:h+m+|u[hm]+|huh|what|sorry|pardon|please|can you|could you|say|repeat|that|again) ?)+")
_SIDE = re.compile(r"(?:from |on )?(?:(mine|my (?:side|view))|yours|your (?:side|view))")
_OWN_SIDE = re.compile(r"(?:from |on )?(?:(my)|your) (left|right)")
_QUALITY = re.compile(
    r"\b(?:red|orange|yellow|green|blue|purple|pink|brown|beige|black|white|gr[ae]y|left|right|middle|cent|front|back"
    r"|behind|top|bottom|upper|lower|big|larg|small|little|tall|short|near|clos|far|furth|dark|light|next|beside)"
)
_FRAGMENT = re.compile(
    r"(?:no |um |uh )?(?:on|in|by|at|under|above|below|near|next to|beside|behind|left of|right of) "
)
_LINKS = frozenset(("on", "in", "from", "next", "my", "your", "you", "side"))
_IT = re.compile(rf"\b{ORDER} it\b")
_NEW_ORDER = re.compile(rf"\b(?:{ORDER}|where|wheres)\b")


@dataclass(frozen=True)
class Exchange:
    """What the last answer left open. `options` and `offered` are the ids in question and the words used for them.

    After an `ok`, `chosen` is the target and `options` are the objects that "the other one" may mean.
    """

    request: Utterance
    noun: str
    status: Status
    options: tuple[int, ...]
    offered: tuple[Description, ...] = ()
    chosen: int | None = None


def take_turn(
    grounder: Grounder, scene: Scene, sentence: str, people: Sequence[Cues], last: Exchange | None
) -> tuple[Verdict, Exchange | None]:
    """The verdict on `sentence`, and what it leaves open. A sentence that does not answer `last` is a new request."""
    heard = read_request(sentence)
    verdict = last and _follow_up(grounder, scene, sentence, heard, people, last)
    if last and verdict:
        return verdict, _carried_on(last, verdict)
    verdict = grounder.judge(scene, sentence, people, heard)
    return verdict, _opened(scene, heard, verdict)


def settle_by_gesture(
    grounder: Grounder, scene: Scene, people: Sequence[Cues], last: Exchange
) -> tuple[Verdict, Exchange | None] | None:
    """The answer, if a gesture with no words picks one of the options of an open question."""
    if last.chosen is not None:
        return None
    verdict = grounder.judge(scene, last.request.wanted, people, Utterance("that one"), last.options or None)
    return (verdict, _carried_on(last, verdict)) if verdict.answer.target else None


def _opened(scene: Scene, heard: Utterance, verdict: Verdict) -> Exchange | None:
    answer, noun = verdict.answer, first_noun(heard.wanted) or "one"
    if answer.target and verdict.belief:
        fitting = zip(scene.objects, verdict.belief.words.fits.tolist(), strict=True)
        alike = tuple(item.id for item, fit in fitting if fit > FITS or item.label == answer.target.label)
        return Exchange(heard, noun, answer.status, alike, chosen=answer.target.id)
    if verdict.options or answer.status is Status.AMBIGUOUS:
        noun = noun if answer.status is Status.AMBIGUOUS else "one"
        return Exchange(heard, noun, answer.status, verdict.options, verdict.offered)
    return None


def _carried_on(last: Exchange, verdict: Verdict) -> Exchange | None:
    answer = verdict.answer
    if answer.target:
        left = tuple(option for option in last.options if option != last.chosen)
        return replace(last, status=answer.status, options=left, offered=(), chosen=answer.target.id)
    if verdict.options:
        return Exchange(last.request, last.noun, answer.status, verdict.options, verdict.offered)
    return None if answer.status is Status.NOT_FOUND else last


def _follow_up(
    grounder: Grounder, scene: Scene, sentence: str, heard: Utterance, people: Sequence[Cues], last: Exchange
) -> Verdict | None:
    words = plain_words(sentence)
    content = [word for word in content_words(words) if word not in last.noun.split()]
    proposed = last.chosen if last.chosen is not None else last.options[0] if len(last.options) == 1 else None
    present = {item.id for item in scene.objects}

    def among(ids: Sequence[int], utterance: Utterance | None = None, missing: str = replies.GONE) -> Verdict:
        if here := [option for option in ids if option in present]:
            if utterance is None:  # no more words to read, and a gesture that may be left over from the request
                standing = [replace(person, fingertip=None, gaze=None) for person in people]
                return grounder.judge(scene, sentence, standing, Utterance("that one"), here)
            return grounder.judge(scene, sentence, people, utterance, here)
        refusal = grounder.judge(scene, sentence, (), Utterance("", (words,))).answer
        return Verdict(replace(refusal, reply=missing))

    pointing = any(person.fingertip is not None for person in people)
    if _NO.search(words) and _OTHER.fullmatch(" ".join(content)) and not (pointing and is_bare(words)):
        if proposed is None:  # "the other one" of two that were both on offer: only a gesture can tell
            return among(last.options, Utterance("that one")) if last.options and heard.wanted else None
        others = [option for option in last.options if option != proposed]
        verdict = among(others, Utterance("that one") if pointing and len(others) > 1 else None, replies.NO_OTHER)
        return verdict if _ASKS_FOR_OTHER.search(words) else _as_question(verdict)  # "no" alone asks for nothing
    if last.chosen is not None and not pointing and _IT.search(words) and is_bare(heard.wanted):
        return among([last.chosen])
    corrects = words.startswith(("no ", "not ", "i mean", "sorry ", "actually "))
    if not last.options or (last.chosen is not None and not corrects):
        return None
    if _YES.fullmatch(words) or (words == "yes that one" and not pointing):
        return among(last.options)
    if _ANY.fullmatch(words):
        return among(last.options[:1])
    if _PARDON.fullmatch(words) and not is_bare(words):
        return _as_question(among(last.options))
    if heard.several and not first_noun(heard.wanted):
        return among(last.options, replace(heard, wanted=f"the {last.noun}"))
    if heard.rejected and heard.wanted in ("", "no"):
        if not words.removeprefix("no ").startswith("not "):
            return None
        rejected = (
            (f"not the {content[1]} one",) if len(content) == 2 and _QUALITY.match(content[1]) else heard.rejected
        )
        return among(last.options, replace(heard, wanted=f"the {last.noun}", rejected=rejected))
    if perspective := _side_chosen(" ".join(content), last):
        return among(last.options, replace(last.request, perspective=perspective, several=False))
    if (picked := _picked(words, content, heard, last)) is not None:
        return among([picked])

    if is_bare(heard.wanted):
        verdict = among(last.options, heard)
        return verdict if verdict.answer.status in (Status.OK, Status.AMBIGUOUS) else None
    noun = first_noun(heard.wanted)
    if _FRAGMENT.match(words):
        wanted = f"the {last.noun} {heard.wanted.removeprefix('no ')}"
    elif noun == "one":
        wanted = re.sub(r"\bone\b", last.noun, heard.wanted, count=1)
    elif noun == last.noun and not _NEW_ORDER.search(words):
        wanted = heard.wanted
    elif not noun and len(content) <= 2 and _QUALITY.search(words) and not mentions_a_thing(" ".join(content)):
        wanted = f"the {' '.join(content)} {last.noun}"
    else:
        return None
    # The question was put in the listener's terms, so a bare "left" in the answer is theirs.
    perspective = Perspective.SPEAKER if heard.perspective is Perspective.EITHER else heard.perspective
    completed = replace(heard, wanted=wanted, perspective=perspective)
    verdict = among(last.options, completed)
    if verdict.answer.status is Status.NOT_FOUND:  # "the green one", of a red and a white mug, may be a third mug
        return grounder.judge(scene, sentence, people, completed)
    return verdict


def _as_question(verdict: Verdict) -> Verdict:
    """Offers the target in place of giving it."""
    if verdict.answer.target is None:
        return verdict
    reply = replies.reply(Status.AMBIGUOUS, verdict.offered, 1)
    return replace(verdict, answer=replace(verdict.answer, status=Status.AMBIGUOUS, target=None, reply=reply))


def _side_chosen(content: str, last: Exchange) -> Perspective | None:
    """ "Mine", or "my left" after a request that said "left"."""
    own = _OWN_SIDE.fullmatch(content)
    said = own if own and own[2] in last.request.wanted.split() else _SIDE.fullmatch(content)
    return said and (Perspective.SPEAKER if said[1] else Perspective.ROBOT)


def _picked(words: str, content: list[str], heard: Utterance, last: Exchange) -> int | None:
    """The option that is named by its place in the question, or by the very words that the question used for it."""
    way = re.search(r"\b(?:(said)|pointing|pointed)", words)
    if way and last.status is Status.CONFLICT and not first_noun(" ".join(content)):
        return last.options[0 if way[1] else 1]
    count = len(last.offered)
    places = {**dict(zip(ORDINALS, range(count), strict=False)), "former": 0, "last": count - 1, "latter": count - 1}
    if count > 1 and len(content) == 1 and content[0] in places:
        return last.options[places[content[0]]]
    if heard.perspective is Perspective.ROBOT or heard.rejected:
        return None
    for option, description in zip(last.options, last.offered, strict=False):
        ignored = _LINKS.union(description.noun.split() if description.adjectives or description.place else ())
        used = set(content_words(plain_words(description.phrase()))) - ignored - set(last.noun.split())
        if used and used == set(content) - ignored:
            return option
    return None
