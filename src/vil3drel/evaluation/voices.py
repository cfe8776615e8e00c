"""Sound to test speech with: Piper's synthetic voices (`piper-tts`, in the `test` extra), a room, and noises."""

from functools import cache
from typing import Any

import numpy as np
from scipy.signal import fftconvolve

from vil3drel.core.geometry import Array
from vil3drel.networks.hub import pretrained_file
from vil3drel.speech.audio import RATE_HZ, Resampler

VOICES = ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high")
NOISES = ("muted", "quiet room", "white", "fan", "mains hum", "knocks", "motor", "beeps")
# A furnished room, heard from about a metre away: its echo dies in 0.35 s and has a quarter of the direct energy.
REVERBERATION_S, ECHO_SHARE = 0.35, 0.25


@cache
def _voice(name: str) -> Any:
    from piper import PiperVoice

    locale, speaker, quality = name.split("-")
    stem = f"en/{locale}/{speaker}/{quality}/{name}.onnx"
    model, config = (pretrained_file("rhasspy/piper-voices", file) for file in (stem, f"{stem}.json"))
    return PiperVoice.load(model, config)


def speak(text: str, voice: str = VOICES[0]) -> Array:
    """16 kHz samples, the same on every call."""
    from piper import SynthesisConfig

    parts = list(_voice(voice).synthesize(text, SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0)))
    samples = np.concatenate([part.audio_float_array for part in parts])
    return 0.3 * Resampler(parts[0].sample_rate).convert(samples, last=True)


def in_a_room(samples: Array, rng: np.random.Generator, snr_db: float = 15.0) -> Array:
    """With echo, a fan, and a second of the fan alone on each side."""
    times = np.arange(round(REVERBERATION_S * RATE_HZ)) / RATE_HZ
    response = rng.standard_normal(len(times)) * 10 ** (-3 * times / REVERBERATION_S)
    response *= np.sqrt(ECHO_SHARE) / np.linalg.norm(response)
    response[0] = 1
    heard = np.pad(fftconvolve(samples, response), RATE_HZ)
    fan = noise("fan", len(heard) / RATE_HZ, rng)[: len(heard)]
    return (heard + fan * samples.std() / fan.std() * 10 ** (-snr_db / 20)).astype(np.float32)


def noise(kind: str, seconds: float, rng: np.random.Generator) -> Array:
    """One of NOISES."""
    t = np.arange(round(seconds * RATE_HZ)) / RATE_HZ
    white = rng.standard_normal(len(t))
    pink = np.fft.irfft(np.fft.rfft(white) / np.sqrt(np.fft.rfftfreq(len(t), 1 / RATE_HZ).clip(40)), len(t))
    pink /= pink.std()

    def buzz(hertz: Array | float) -> Array:
        phase = 2 * np.pi * np.cumsum(np.broadcast_to(hertz, t.shape)) / RATE_HZ
        return np.sum([np.sin(k * phase) / k for k in range(1, 9)], axis=0)

    sounds = {
        "muted": lambda: 0 * t,
        "quiet room": lambda: 0.002 * pink,
        "white": lambda: 0.1 * white,
        "fan": lambda: 0.06 * pink * (1 + 0.2 * np.sin(2 * np.pi * 11 * t)) + 0.01 * buzz(120.0),
        "mains hum": lambda: 0.05 * buzz(50.0) + 0.003 * pink,
        "knocks": lambda: pink * (0.003 + 0.3 * np.exp(-25 * ((t + 0.3 * np.sin(t)) % 0.9))),
        "motor": lambda: 0.08 * buzz(220 + 90 * np.sin(1.3 * t)) * (t % 5 < 3) + 0.01 * pink,
        "beeps": lambda: 0.2 * np.sin(2 * np.pi * 880 * t) * (t % 1.5 < 0.3) + 0.003 * pink,
    }
    return sounds[kind]().astype(np.float32)
