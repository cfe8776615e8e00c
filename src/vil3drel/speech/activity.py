"""Cuts a stream of sound into utterances, with Silero's voice activity detector."""

from collections import deque
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, distribution

import numpy as np
import onnxruntime

from vil3drel.core.errors import SetupError
from vil3drel.core.geometry import Array
from vil3drel.speech.audio import RATE_HZ

CHUNK, OVERLAP = 512, 64  # samples, fixed by the model
CHUNK_S = CHUNK / RATE_HZ
# Probabilities of speech. The gap between them keeps a quiet syllable from ending an utterance.
STARTS_ABOVE, ENDS_BELOW = 0.5, 0.35
# Longer than the gaps inside a sentence. Every answer waits this long.
PAUSE_S = 0.6
# Kept on each side, since the detector is late for a soft first or last sound.
MARGIN_S = 0.3
# A click or a knock is shorter than the shortest word.
MIN_SPEECH_S = 0.15
# Nobody's request is this long. It is a conversation or a radio, and is dropped whole: its pieces could mislead.
MAX_UTTERANCE_S = 25.0


@dataclass(frozen=True, eq=False)
class Utterance:
    """Times are in seconds of the stream."""

    samples: Array
    start_s: float
    end_s: float


class VoiceDetector:
    """Feed it pieces of any length. `too_long` counts the utterances that it dropped for their length."""

    def __init__(self, pause_s: float = PAUSE_S):
        try:  # found without importing the package, which would import PyTorch
            path = distribution("silero-vad").locate_file("silero_vad/data/silero_vad.onnx")
        except PackageNotFoundError as error:
            raise SetupError("speech needs silero-vad; install vil3drel with its `speech` extra") from error
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._model = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
        self._state = np.zeros((2, 1, 128), np.float32)
        self._pause_s = pause_s
        self._pending = np.zeros(OVERLAP, np.float32)
        self._recent: deque[Array] = deque(maxlen=round((MAX_UTTERANCE_S + 2 * MARGIN_S + pause_s) / CHUNK_S) + 2)
        self._start_s: float | None = None
        self._end_s = 0.0
        self.heard_s = 0.0
        self.too_long = 0

    def feed(self, samples: Array) -> list[Utterance]:
        """The utterances that these samples complete."""
        self._pending = np.concatenate([self._pending, samples], dtype=np.float32)
        utterances = []
        while len(self._pending) >= OVERLAP + CHUNK:
            window, self._pending = self._pending[: OVERLAP + CHUNK], self._pending[CHUNK:]
            inputs = {"input": window[None], "state": self._state, "sr": np.array(RATE_HZ)}
            probability, self._state = self._model.run(None, inputs)
            self._recent.append(window[OVERLAP:].copy())
            self.heard_s += CHUNK_S
            if probability.item() > (STARTS_ABOVE if self._start_s is None else ENDS_BELOW):
                self._end_s = self.heard_s
                if self._start_s is None:
                    self._start_s = self.heard_s - CHUNK_S
            elif self.heard_s - self._end_s >= self._pause_s:
                utterances += self.finish()
        return utterances

    def finish(self) -> list[Utterance]:
        """Ends the utterance under way, as at the end of a file."""
        start_s, self._start_s = self._start_s, None
        if start_s is None or self._end_s - start_s < MIN_SPEECH_S:
            return []
        if self._end_s - start_s > MAX_UTTERANCE_S:
            self.too_long += 1
            return []
        first = len(self._recent) - round((self.heard_s - start_s + MARGIN_S) / CHUNK_S)
        last = len(self._recent) - round((self.heard_s - self._end_s - MARGIN_S) / CHUNK_S)
        return [Utterance(np.concatenate(list(self._recent)[max(first, 0) : last]), start_s, self._end_s)]
