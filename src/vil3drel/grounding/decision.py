"""From probabilities to a status: when to hand over a box, and when to ask."""

from dataclasses import dataclass

from vil3drel.core.answer import Status
from vil3drel.grounding.fusion import Belief

# A box needs at least this probability. Uncertain names spread the rest thinly over many objects.
MIN_TARGET = 0.4
# It must also be this many times as likely as the runner-up, and more so if the runner-up fits the words too.
LEAD = 1.6
LEAD_OVER_FITTING = 2.0
FITS = 0.5
# A thing that fits in all but its name, which perception often gets nearly right, needs less if it has no rival.
MIN_MISNAMED = 0.28
LEAD_MISNAMED = 2.5
NAME_IN_DOUBT = 0.6
# Its name needs this much. With less it is more often the wrong thing, and is only offered, down to the second figure.
NAME_FOR_A_BOX, NAME_FOR_A_QUESTION = 0.07, 0.02
# The network may let a colour outweigh the noun. With less of the noun than this, a green thing is no "green book".
NAME_BESIDE_A_COLOUR = 0.005
# No question is worth asking when "nothing" is this many times as likely as the best.
HOPELESS = 3.0
# A question offers what is at least this share as likely as the best.
OPTION_SHARE = 0.25
# The gesture alone is worth a "do you mean that?" from this probability.
MIN_SHOWN = 0.5


@dataclass(frozen=True)
class Decision:
    """`options` are object indices, best first: the target, or what a question should offer."""

    status: Status
    options: tuple[int, ...] = ()


def decide(belief: Belief, order: list[int], coloured_noun: bool = False) -> Decision:
    """`order` holds the likeliest objects by `belief.meant`, best first. `coloured_noun` is as in "the green book"."""
    scores = belief.meant[order].tolist()
    best, runner_up = scores[0], scores[1] if len(scores) > 1 else 0.0
    options = tuple(index for index, score in zip(order, scores, strict=True) if score >= OPTION_SHARE * best)
    offered = sum(scores[: len(options)])
    shown = () if belief.shown is None else (int(belief.shown.argmax()),)

    named = belief.words.named[order[0]]
    unrivalled = belief.shown is None and best >= max(MIN_MISNAMED, LEAD_MISNAMED * runner_up)
    misnamed = options[:1] if unrivalled and NAME_FOR_A_QUESTION < named < NAME_IN_DOUBT else ()
    if misnamed and named >= NAME_FOR_A_BOX:
        return Decision(Status.OK, misnamed)
    if belief.nothing > max(min(offered, HOPELESS * best), belief.conflict):
        clear = belief.shown is not None and belief.shown.max() >= MIN_SHOWN
        return Decision(Status.NOT_FOUND, shown if clear else misnamed)
    if belief.shown is not None and belief.conflict > offered:
        said = int(belief.words.meant.argmax())
        pointed = int((belief.shown * (1 - belief.words.fits)).argmax())
        if said != pointed:
            return Decision(Status.CONFLICT, (said, pointed))
    lead = LEAD_OVER_FITTING if len(order) > 1 and belief.words.fits[order[1]] > FITS else LEAD
    if best >= max(MIN_TARGET, lead * runner_up, belief.nothing, belief.conflict):
        return Decision(Status.NOT_FOUND if coloured_noun and named < NAME_BESIDE_A_COLOUR else Status.OK, options[:1])
    return Decision(Status.AMBIGUOUS, options)
