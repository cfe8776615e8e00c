"""Speech to text with Whisper, without PyTorch once the networks are compiled."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Array
from vil3drel.networks.hub import pretrained_file
from vil3drel.networks.runtime import Network
from vil3drel.networks.spec import NetworkSpec
from vil3drel.speech.audio import RATE_HZ
from vil3drel.speech.spectrogram import HOP, log_mel
from vil3drel.speech.vocabulary import UNKNOWN, Vocabulary, names_a_thing, vocabulary_of

DEFAULT_MODEL = "openai/whisper-base.en"
REVISIONS = {DEFAULT_MODEL: "911407f4214e0e1d82085af863093ec0b66f9cd6"}

STEP = 2 * HOP  # samples for each position of the encoder
# Silence kept whole after the speech (0.4 s), which is how the decoder sees that the sentence has ended.
TAIL_STEPS = 20
# Positions that stand for the rest of the 30 s window.
PADDING_SAMPLES = 48
# Nobody speaks this fast, so a decoder that gets this far is repeating itself.
MAX_TOKENS_PER_S = 10
# An odd transcript is sought again, with this many kept while they are within these log odds of the best.
BEAM_WIDTH, BEAM_MARGIN = 6, 7.0
# Read as the text that came before: it tells the decoder how requests are phrased.
CONTEXT = "Pass me the little blue cup that is next to the big box. That one. No, the plate on my left."


@dataclass(frozen=True)
class Transcript:
    """`confidence` is the chance of speech times the geometric mean of the tokens' chances; 0 if it never ended."""

    text: str
    confidence: float


# The decoder's keys and values for the tokens that it has read.
_Past = tuple[Array, Array]


@dataclass(frozen=True, eq=False)
class _Hypothesis:
    """A transcript so far. `past` lacks the last token, and is None once it ends."""

    tokens: tuple[int, ...]
    log_probability: float
    oddness: float
    past: _Past | None

    @property
    def score(self) -> float:
        return self.log_probability - self.oddness


class Whisper:
    """`model` is a Hugging Face name or a folder. `context` is text in the style and vocabulary to expect."""

    def __init__(
        self, model: str = DEFAULT_MODEL, device: str = "auto", context: str = CONTEXT, threads: int | None = None
    ):
        def file(name: str) -> Path:
            return pretrained_file(model, name, REVISIONS.get(model))

        self._config = json.loads(file("config.json").read_text(encoding="utf-8-sig"))
        if self._config.get("model_type") != "whisper":
            raise InputError(f"{model} is not a Whisper model; try {DEFAULT_MODEL}")
        generation = json.loads(file("generation_config.json").read_text(encoding="utf-8-sig"))
        self._tokenizer = Tokenizer.from_file(str(file("tokenizer.json")))
        self._suppressed = np.array(generation.get("suppress_tokens") or [], dtype=int)
        self._context = context
        (self._end,) = self._encode("<|endoftext|>")
        self._no_speech = self._tokenizer.token_to_id("<|nospeech|>") or self._tokenizer.token_to_id("<|nocaptions|>")
        english = "<|en|><|transcribe|>" if generation.get("is_multilingual") else ""
        self._task = self._encode(f"{english}<|notimestamps|>")
        before = self._encode(f"<|startofprev|> {context}") if context else []
        self._prompt = before[: self._config["max_target_positions"] // 2] + self._encode("<|startoftranscript|>")

        weights = file("model.safetensors").stat()
        fingerprint = f"{weights.st_size}-{weights.st_mtime_ns}" if model not in REVISIONS else ""
        arguments = {"model": model, "revision": REVISIONS.get(model)}
        self._encoder, self._decoder = (
            Network(NetworkSpec(f"whisper:{part}", arguments, fingerprint, int8=True), device, threads)
            for part in ("encoder", "decoder")
        )
        self.device = self._encoder.device

    def transcribe(self, samples: Array, in_view: frozenset[str] = frozenset()) -> Transcript:
        """At most 29 s of mono sound at 16 kHz. The names `in_view` help to make out an odd word."""
        heard, vocabulary = self._listen(samples), vocabulary_of(self._context, in_view)
        logits, past = self._decode(
            heard, self._prompt, (heard["heard_keys"][..., :0], heard["heard_values"][:, :, :0])
        )
        # Whisper says whether there is speech at all in the token after "start of transcript".
        speech = 1 - np.exp(_log_softmax(logits)[self._no_speech])
        room = self._config["max_target_positions"] - len(self._prompt) - len(self._task)
        steps = min(room, MAX_TOKENS_PER_S * (1 + len(samples) // RATE_HZ))
        path = list(self._search(heard, vocabulary, _Hypothesis((), 0.0, 0.0, past), steps, width=1))
        best = path[-1]
        # A known thing that was heard stands, though it is not in view: "the cap" must not fetch a cup.
        if best.past is None and vocabulary_of(self._context).oddness(self._tokenizer.decode(list(best.tokens)), True):
            # What comes before the first thing is kept as heard, so that a "don't" cannot be traded for a noun.
            start = next(each for each in path if names_a_thing(self._tokenizer.decode(list(each.tokens))))
            *_, best = self._search(heard, vocabulary, start, steps, BEAM_WIDTH)
        confidence = speech * np.exp(best.log_probability / len(best.tokens)) if best.past is None else 0.0
        return Transcript(self._tokenizer.decode(list(best.tokens)).strip(), float(confidence))

    def _search(
        self, heard: dict[str, Array], vocabulary: Vocabulary, start: _Hypothesis, steps: int, width: int
    ) -> Iterator[_Hypothesis]:
        """The leader after each step of a beam search. At a width of 1 it follows the sound alone."""
        beam = [start]
        yield start
        for _ in range(steps - len(start.tokens)):
            longer = [
                each for hypothesis in beam for each in self._continuations(heard, vocabulary, hypothesis, width**2)
            ]
            longer.sort(key=lambda each: -each.score)
            beam = [each for each in longer[:width] if each.score > longer[0].score - BEAM_MARGIN]
            yield beam[0]
            if beam[0].past is None:
                return

    def _continuations(
        self, heard: dict[str, Array], vocabulary: Vocabulary, hypothesis: _Hypothesis, most: int
    ) -> Iterator[_Hypothesis]:
        if hypothesis.past is None:
            yield hypothesis
            return
        logits, past = self._decode(heard, hypothesis.tokens[-1:] or self._task, hypothesis.past)
        logits[self._suppressed] = -np.inf
        logits = _log_softmax(logits[: self._end + 1])  # what follows are timestamps and task tokens
        best = int(logits.argmax())
        plausible = np.flatnonzero(logits > logits[best] - UNKNOWN - BEAM_MARGIN)
        for token in plausible[np.argsort(-logits[plausible])[:most]].tolist():
            ends = token == self._end
            if ends and token != best:  # stopping early would be a cheap way round a hard word
                continue
            tokens, log_probability = (*hypothesis.tokens, token), hypothesis.log_probability + float(logits[token])
            oddness = vocabulary.oddness(self._tokenizer.decode(list(tokens)), ends)
            yield _Hypothesis(tokens, log_probability, oddness, None if ends else past)

    def _decode(self, heard: dict[str, Array], tokens: Sequence[int], past: _Past) -> tuple[Array, _Past]:
        """The logits of what follows these further tokens."""
        keys, values = past
        positions = keys.shape[3] + np.arange(len(tokens))
        mask = np.where(np.arange(positions[-1] + 1) > positions[:, None], -np.inf, 0).astype(np.float32)
        (logits,), keys, values = self._decoder(
            tokens=np.array(tokens), positions=positions, mask=mask, past_keys=keys, past_values=values, **heard
        )
        return logits, (keys, values)

    def _listen(self, samples: Array) -> dict[str, Array]:
        """What each decoder step reads of the sound. networks/whisper.py explains the sampled padding."""
        window = self._config["max_source_positions"]
        steps = len(samples) // STEP + TAIL_STEPS
        if steps >= window:
            raise InputError(f"Whisper takes at most 29 s at once, not {len(samples) / RATE_HZ:.0f} s")
        edges = np.unique(np.linspace(steps, window, PADDING_SAMPLES + 1).round().astype(int))
        positions = np.concatenate([np.arange(steps), (edges[:-1] + edges[1:]) // 2])
        log_weights = np.log(np.concatenate([np.ones(steps), np.diff(edges)])).astype(np.float32)
        # Two steps more, so that the step which stands for silence is clear of the convolutions' edge.
        padded = np.pad(samples, (0, (steps + 2) * STEP - len(samples)))
        mel = log_mel(padded, self._config["num_mel_bins"])[None]
        keys, values = self._encoder(
            mel=mel, sources=positions.clip(max=steps), positions=positions, log_weights=log_weights
        )
        return {"log_weights": log_weights, "heard_keys": keys, "heard_values": values}

    def _encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids


def _log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max()
    return shifted - np.log(np.exp(shifted).sum())
