"""Words and gesture as one belief.

A gesture means the object that the words mean, or another object that the words do not fit, or nothing. With
w the words' probabilities, r the gesture's likelihood ratios and q the prior over objects that do not fit:

    P(object i)   ~  w_i (agrees r_i + stray)
    P(conflict)   ~  sum(w) conflicts (q . r)
    P(nothing)    ~  w_nothing (agrees + stray + (agrees + conflicts) (q . r))

What perception has missed stands among what it has found, so a ray at an object says little against "nothing".
"""

from dataclasses import dataclass, replace

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.grounding.gestures import Gesture
from vil3drel.language.utterance import Utterance

# The priors (agrees, conflicts, stray). An outstretched arm is nearly always meant. A head is always turned somewhere,
# so it counts for less, and can contradict only words that lean on it, such as "that mug".
POINTING_PRIORS = (0.82, 0.1, 0.08)
DEICTIC_GAZE_PRIORS = (0.6, 0.08, 0.32)
GAZE_PRIORS = (0.4, 0.0, 0.6)


@dataclass(frozen=True, eq=False)
class Words:
    """What the words alone say. `meant` and `nothing` sum to 1.

    `fits` and `named` are for each object on its own: that the whole sentence fits it, and that the noun does.
    """

    meant: Array
    nothing: float
    fits: Array
    named: Array

    @classmethod
    def mean(cls, readings: "list[Words]") -> "Words":
        """Equally likely readings. What fits one of them fits."""
        if len(readings) == 1:
            return readings[0]
        meant = np.mean([r.meant for r in readings], axis=0)
        fits, named = np.max([(r.fits, r.named) for r in readings], axis=0)
        return cls(meant, sum(r.nothing for r in readings) / len(readings), fits, named)

    def keeping(self, shares: Array) -> "Words":
        """Given that object i is still possible with probability `shares[i]`."""
        meant = self.meant * shares
        total = meant.sum() + self.nothing + 1e-12
        return Words(meant / total, (self.nothing + 1e-12) / total, self.fits * shares, self.named)

    def strictly(self) -> "Words":
        """The ranking leaves a little on every object, and a ray can multiply that a hundredfold.

        So what it gives to objects that the noun does not fit goes to "nothing".
        """
        meant = self.meant * self.named
        return Words(meant, 1 - float(meant.sum()), self.fits, self.named)


@dataclass(frozen=True, eq=False)
class Belief:
    """`meant`, `nothing` and `conflict` sum to 1. `shown` is what the gesture alone means, and sums to under 1.

    `agreement` is the probability that words and gesture mean the same object, were that as likely as not beforehand.
    `evidence` says how well this person's gesture is explained, against another person's.
    """

    words: Words
    meant: Array
    nothing: float
    conflict: float = 0.0
    shown: Array | None = None
    agreement: float | None = None
    evidence: float = 1.0

    @classmethod
    def of_words(cls, words: Words) -> "Belief":
        return cls(words, words.meant, words.nothing)

    @classmethod
    def of_anyone(cls, beliefs: "list[Belief]") -> "Belief":
        """One belief for each person who may have spoken, as one."""
        # Beforehand each is as likely to be the speaker; whoever's gesture goes with the words becomes more so.
        mixed = cls.of_either([(belief, 1.0) for belief in beliefs])
        return replace(mixed, words=Words.mean([belief.words for belief in beliefs]))

    @classmethod
    def of_either(cls, rivals: "list[tuple[Belief, float]]") -> "Belief":
        """Beliefs of which one is true, each with its odds beforehand."""
        beliefs, odds = zip(*rivals, strict=True)
        if len(beliefs) == 1:
            return beliefs[0]
        weights = np.array([belief.evidence for belief in beliefs]) * odds
        evidence = float(weights.sum())
        weights /= evidence
        return replace(
            beliefs[weights.argmax()],
            meant=weights @ [belief.meant for belief in beliefs],
            nothing=float(weights @ [belief.nothing for belief in beliefs]),
            conflict=float(weights @ [belief.conflict for belief in beliefs]),
            evidence=evidence / sum(odds),
        )


def fuse(words: Words, gesture: Gesture, salience: Array, utterance: Utterance) -> Belief:
    """`salience` is how likely each object is to be pointed at, from 0 to 1."""
    gaze_priors = DEICTIC_GAZE_PRIORS if utterance.deictic else GAZE_PRIORS
    agrees, conflicts, stray = POINTING_PRIORS if gesture.pointing else gaze_priors
    agreement = _agreement(words.strictly(), gesture, salience)
    if conflicts:
        words = words.strictly()
    other = _mean_ratio(gesture.ratios, salience * (1 - words.fits))
    if utterance.shows_place:  # in "put the mug there", a gesture at something else shows the place
        stray, conflicts = stray + conflicts * other, 0.0

    meant = words.meant * (agrees * gesture.ratios + stray)
    nothing = words.nothing * (agrees + stray + (agrees + conflicts) * other)
    conflict = (1 - words.nothing) * conflicts * other
    total = float(meant.sum()) + nothing + conflict
    shown = salience * gesture.ratios
    shown /= shown.sum() + salience.sum()
    return Belief(words, meant / total, nothing / total, conflict / total, shown, agreement, total)


def _agreement(words: Words, gesture: Gesture, salience: Array) -> float:
    """Against a gesture at another kind of thing. The root keeps a near miss at a neighbour from deciding it."""
    ratios = np.sqrt(gesture.ratios)
    same, other = float(words.meant @ ratios), _mean_ratio(ratios, salience * (1 - words.named))
    return same / ((1 - words.nothing) * other + same + 1e-12)


def _mean_ratio(ratios: Array, weights: Array) -> float:
    return float(weights @ ratios / max(weights.sum(), 1.0))
