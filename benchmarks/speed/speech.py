"""From the end of an utterance to its text, beside the transformers pipeline with the same Whisper."""

import numpy as np

from benchmarks.speed.harness import Row, median_ms
from vil3drel.evaluation.voices import VOICES, in_a_room, speak
from vil3drel.speech.audio import RATE_HZ
from vil3drel.speech.whisper import DEFAULT_MODEL, Whisper

REQUESTS = (
    "That one.",
    "Hand me the red mug.",
    "The bottle to the left of the laptop, please.",
    "Could you bring me the small blue bowl that is behind the kettle?",
    "I need the book between the lamp and the plant, the one closest to me.",
)


def rows() -> list[Row]:
    from transformers import pipeline

    rng = np.random.default_rng(0)
    margin = round(0.7 * RATE_HZ)  # leaves what the voice detector would
    sounds = [in_a_room(speak(text, VOICES[1]), rng)[margin:-margin] for text in REQUESTS]
    ours, theirs = Whisper(device="cpu"), pipeline("automatic-speech-recognition", DEFAULT_MODEL, device="cpu")
    # The pipeline's default is a beam search. Greedy decoding, like ours, is its fastest setting.
    baseline = median_ms(lambda i: theirs(sounds[i % len(sounds)], generate_kwargs={"num_beams": 1}), 10, 1)
    time_ms = median_ms(lambda i: ours.transcribe(sounds[i % len(sounds)]), 10, 1)
    return [Row("End of speech to text", time_ms, "ms", baseline, "transformers pipeline, same Whisper, greedy")]
