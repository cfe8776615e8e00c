"""From sound to the sentences that people address to the robot."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Array
from vil3drel.core.scene import Scene
from vil3drel.speech.activity import MAX_UTTERANCE_S, PAUSE_S, Utterance, VoiceDetector
from vil3drel.speech.addressing import EchoFilter, WakeWord
from vil3drel.speech.audio import read_audio
from vil3drel.speech.vocabulary import names_in
from vil3drel.speech.whisper import DEFAULT_MODEL, Whisper

# Whisper writes something for any sound. Below this it is guessing.
MIN_CONFIDENCE = 0.3


@dataclass(frozen=True)
class Sentence:
    """Times are in seconds of the stream."""

    text: str
    start_s: float
    end_s: float


class Listener:
    """Feed it mono 16 kHz sound, and tell it what the robot says, in the order that they happen.

    `scene` is asked for at each utterance, and the names of its objects are heard more surely.
    """

    def __init__(
        self,
        whisper: Whisper,
        wake_word: str = "",
        pause_s: float = PAUSE_S,
        spoken_replies: bool = True,
        scene: Callable[[], Scene] = Scene,
    ):
        self._whisper, self._scene = whisper, scene
        self.detector = VoiceDetector(pause_s)
        self._filters: list[EchoFilter | WakeWord] = [EchoFilter()] if spoken_replies else []
        self._filters.append(WakeWord(wake_word))

    def robot_says(self, reply: str) -> None:
        for stage in self._filters:
            stage.robot_says(reply, self.detector.heard_s)

    def feed(self, samples: Array) -> list[Sentence]:
        return self._sentences(self.detector.feed(samples))

    def finish(self, gap_s: float = 0.0) -> list[Sentence]:
        """The sound has stopped, perhaps in an utterance, and none has come for `gap_s`."""
        utterances = self.detector.finish()
        self.detector.heard_s += gap_s
        return self._sentences(utterances)

    def _sentences(self, utterances: list[Utterance]) -> list[Sentence]:
        sentences = []
        for utterance in utterances:
            # Whisper's features are not normalised, and it learnt from recordings at a healthy level.
            samples = utterance.samples * (0.5 / np.abs(utterance.samples).max(initial=1e-6))
            transcript = self._whisper.transcribe(samples, names_in(self._scene()))
            text = transcript.text if transcript.confidence >= MIN_CONFIDENCE else ""
            for stage in self._filters:
                text = stage.remove(text, utterance.start_s, utterance.end_s)
            if any(map(str.isalnum, text)):
                sentences.append(Sentence(text, utterance.start_s, utterance.end_s))
        return sentences


def transcribe_file(
    path: Path | str, device: str = "auto", model: str = DEFAULT_MODEL, scene: Scene | None = None
) -> list[str]:
    """One sentence for each utterance in a recording, and none for silence or noise."""
    sound = read_audio(Path(path))
    first = next(sound)  # a bad file is refused before a model loads
    listener = Listener(Whisper(model, device), scene=lambda: scene or Scene())
    sentences = listener.feed(first)
    for piece in sound:
        sentences += listener.feed(piece)
    sentences += listener.finish()
    if listener.detector.too_long:
        raise InputError(f"{path} has speech that runs for over {MAX_UTTERANCE_S:.0f} s without a pause")
    return [sentence.text for sentence in sentences]
