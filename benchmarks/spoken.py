"""Speech against typing, noise, and real recordings: `python -m benchmarks.spoken [--data FOLDER]`."""

import os
import re
from collections import Counter
from pathlib import Path

import numpy as np
import typer

from vil3drel.core.box import Box
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.evaluation.voices import NOISES, VOICES, in_a_room, noise, speak
from vil3drel.grounding.grounder import Grounder
from vil3drel.sim.trial import trial
from vil3drel.speech.audio import read_audio
from vil3drel.speech.listener import Listener
from vil3drel.speech.whisper import DEFAULT_MODEL, Whisper
from vil3drel.world.catalogue import CATALOGUE

CARRIERS = ("{}.", "Hand me {}.", "Could you bring me {}?", "I need {}, please.")
NOISE_S = 600
SOUND_ALIKES = "ball/bowl book/box cap/cup pen/can mug/rug hat/mat bag/bed cat/cap fan/can mouse/map"


def hear(whisper: Whisper, pieces: list[np.ndarray], scene: Scene | None = None) -> list[str]:
    listener = Listener(whisper, scene=lambda: scene or Scene())
    return [sentence.text for sentence in [*(s for piece in pieces for s in listener.feed(piece)), *listener.finish()]]


def word_errors(truth: str, heard: str) -> tuple[int, int]:
    """The edit distance in words, and the number of true words."""
    said, got = (re.findall(r"[a-z0-9']+", text.lower()) for text in (truth, heard))
    row = list(range(len(got) + 1))
    for word in said:
        last, row = row, [row[0] + 1]
        for index, other in enumerate(got):
            row.append(min(row[-1] + 1, last[index + 1] + 1, last[index] + (word != other)))
    return row[-1], len(said)


def spoken_against_typed(whisper: Whisper, count: int, seed: int) -> None:
    """Sentences that fit one object of a simulated table, with true boxes, so that only the speech differs."""
    grounder, rng, right = Grounder(), np.random.default_rng(seed), Counter()
    for index in range(count):
        drawn = trial(seed, index)
        if not (clear := [s.text for s in drawn.sentences if not s.ambiguous and s.perspective != "ego"]):
            continue
        text, voice = rng.choice(CARRIERS).format(rng.choice(clear)), VOICES[index % len(VOICES)]
        heard = hear(whisper, [in_a_room(speak(text, voice), rng)], drawn.scene())
        for kind, sentences in (("typed", [text]), ("spoken", heard)):
            targets = [answer.target.id for s in sentences if (answer := grounder.ground(drawn.scene(), s)).target]
            right[kind] += targets == [drawn.target.id]
            right[f"{kind} wrong"] += any(target != drawn.target.id for target in targets)
        errors, words = word_errors(text, " ".join(heard))
        right.update(sentences=1, errors=errors, words=words)
        if errors:
            print(f"  {voice}: {text!r} heard as {heard}", flush=True)
    for kind in ("typed", "spoken"):
        shares = (100 * right[key] / right["sentences"] for key in (kind, f"{kind} wrong"))
        print("{}: {:.1f}% right, {:.1f}% wrong boxes".format(kind, *shares), f"of {right['sentences']} sentences")
    print(f"word error rate: {100 * right['errors'] / right['words']:.1f}%")


def sound_alikes(whisper: Whisper, rng: np.random.Generator) -> None:
    """The worst case for leaning toward what is in view: only a thing that sounds like the one asked for is there."""
    grounder, boxes, pairs = Grounder(), [], [pair.split("/") for pair in SOUND_ALIKES.split()]
    for index, (said, there) in enumerate([*pairs, *(pair[::-1] for pair in pairs)]):
        scene = Scene((SceneObject(1, Box((1, 0, 0.8), CATALOGUE[there].size), ((there, 1.0),)),))
        sound = [in_a_room(speak(f"Hand me the {said}.", VOICES[index % len(VOICES)]), rng)]
        heard = (hear(whisper, sound, known) for known in (scene, None))
        boxes.append([any(grounder.ground(scene, s).target for s in sentences) for sentences in heard])
    knowing, blind = np.sum(boxes, 0)
    print(f"a box for an absent sound-alike: {knowing} of {len(boxes)}; {blind} if speech does not know the scene")


def real_recordings(whisper: Whisper, folder: Path) -> None:
    totals = np.zeros(2)
    for listing in sorted(folder.glob("*/*transcription")):
        for truth, name in re.findall(r"<s>(.*)</s> \((.*)\)", listing.read_text()):
            heard = " ".join(hear(whisper, list(read_audio(listing.with_name(f"{name}.wav")))))
            totals += word_errors(truth, heard)
            print(f"  {truth.strip()!r} heard as {heard!r}")
    print(f"real recordings: {totals[0]:.0f} errors in {totals[1]:.0f} words")


def main(
    sentences: int = 300, seed: int = 71_000, whisper: str = DEFAULT_MODEL, data: str = os.getenv("VIL3DREL_DATA", "")
) -> None:
    model, rng = Whisper(whisper), np.random.default_rng(seed)
    invented = hear(model, [noise(kind, NOISE_S / len(NOISES), rng) for kind in NOISES])
    print(f"{NOISE_S} s of silence and noise: {len(invented)} queries {invented}")
    if data:
        real_recordings(model, Path(data) / "speech")
    sound_alikes(model, rng)
    spoken_against_typed(model, sentences, seed)


if __name__ == "__main__":
    typer.run(main)
