"""Speech to text with Whisper, without PyTorch once the networks are compiled."""

import json
from collections.abc import Callable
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
from vil3drel.speech.vocabulary import Vocabulary

DEFAULT_MODEL = "openai/whisper-base.en"
REVISIONS = {DEFAULT_MODEL: "911407f4214e0e1d82085af863093ec0b66f9cd6"}

STEP = 2 * HOP  # samples for each position of the encoder
# Silence kept whole after the speech (0.4 s), which is how the decoder sees that the sentence has ended.
TAIL_STEPS = 20
# Positions that stand for the rest of the 30 s window.
PADDING_SAMPLES = 48
# Nobody speaks this fast, so a decoder that gets this far is repeating itself.
MAX_TOKENS_PER_S = 10
# Read as the text that came before: it tells the decoder how requests are phrased.
CONTEXT = "Pass me the little blue cup that is next to the big box. That one. No, the plate on my left."


@dataclass(frozen=True)
class Transcript:
    """`confidence` is the chance of speech times the geometric mean of the tokens' chances; 0 if it never ended."""

    text: str
    confidence: float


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
        self._vocabulary = Vocabulary(self._encode)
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

    def transcribe(self, samples: Array) -> Transcript:
        """At most 29 s of mono sound at 16 kHz."""
        decode = self._decoding(self._listen(samples))
        # Whisper says whether there is speech at all in the token after "start of transcript".
        speech = 1 - np.exp(_log_softmax(decode(self._prompt))[self._no_speech])
        text: list[int] = []
        tokens, log_probability = self._task, 0.0
        room = self._config["max_target_positions"] - len(self._prompt) - len(tokens)
        for _ in range(min(room, MAX_TOKENS_PER_S * (1 + len(samples) // RATE_HZ))):
            logits = decode(tokens)
            logits[self._suppressed] = -np.inf
            logits = _log_softmax(logits[: self._end + 1])  # what follows are timestamps and task tokens
            best = int(self._vocabulary.favoured(logits, text).argmax())
            log_probability += logits[best]
            if best == self._end:
                confidence = speech * np.exp(log_probability / (len(text) + 1))
                return Transcript(self._tokenizer.decode(text).strip(), float(confidence))
            text.append(best)
            tokens = [best]
        return Transcript(self._tokenizer.decode(text).strip(), 0.0)

    def _decoding(self, heard: dict[str, Array]) -> Callable[[list[int]], Array]:
        """A function from further tokens to the logits of the next."""
        keys, values = heard["heard_keys"][..., :0], heard["heard_values"][:, :, :0]

        def decode(tokens: list[int]) -> Array:
            nonlocal keys, values
            positions = keys.shape[3] + np.arange(len(tokens))
            mask = np.where(np.arange(positions[-1] + 1) > positions[:, None], -np.inf, 0).astype(np.float32)
            (logits,), keys, values = self._decoder(
                tokens=np.array(tokens), positions=positions, mask=mask, past_keys=keys, past_values=values, **heard
            )
            return logits

        return decode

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
