"""A person who points at a dark lump and says "the camera" knows better than perception does.

So the sentence is also read as if what they show bore the noun, and that reading counts as far as it could be true.
"""

from dataclasses import replace

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.grounding.fusion import Words
from vil3drel.grounding.gestures import Gesture
from vil3drel.grounding.nouns import bearing
from vil3drel.grounding.stage import Stage

# A name with this probability needs no help.
CLEAR = 0.7
# How readily people name what is absent, against what is there.
ABSENT = 0.004
# This is added where something surely bears the noun and is not shown, having under the second share of the best
# likelihood. The robot then asks, and more readily if what is shown has a sure name of its own.
RIVAL, ALSO_SHOWN = 0.25, 0.02
# Each reading costs a run of the network, and is made only if the gesture gives it these odds.
MAX_READINGS, MIN_ODDS = 2, 0.1
# When no object fits the words, this often they mean one that bears the noun, whose colour or landmark was seen badly.
LOOSELY = 0.3


def as_if_named(stage: Stage, noun: str, gesture: Gesture) -> list[tuple[Stage, float]]:
    """Scenes in which an object that the gesture shows is surely a `noun`, each with its odds against `stage`."""
    shares, objects = bearing(stage.scene, noun), stage.scene.objects
    elsewhere = shares[gesture.ratios < gesture.ratios.max() * ALSO_SHOWN].max(initial=0)
    sureness = np.array([item.names[0][1] if item.names else 0.0 for item in objects])
    odds = shares * (shares < CLEAR) / (ABSENT + (RIVAL + sureness**4) * elsewhere**2)
    worth = odds * gesture.ratios * (gesture.ratios > 1)
    readings = []
    for index in np.argsort(-worth)[:MAX_READINGS].tolist():
        if worth[index] > max(MIN_ODDS, worth.max() / 10):
            named = replace(objects[index], names=((noun, 1.0),))
            scene = replace(stage.scene, objects=(*objects[:index], named, *objects[index + 1 :]))
            readings.append((Stage(scene), float(odds[index])))
    return readings


def loosely_described(words: Words, bears: Array, gesture: Gesture) -> Words:
    """With some of "nothing" given to what is pointed at. `bears` is each object's probability of the noun."""
    shown = bears**2 * gesture.ratios
    given = LOOSELY * words.nothing * bears * shown / (shown.sum() + 1)
    return replace(words, meant=words.meant + given, nothing=words.nothing - float(given.sum()))
