"""Whisper's input features."""

from functools import cache

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.speech.audio import RATE_HZ

WINDOW, HOP = 400, 160  # samples


@cache
def _mel_filters(bands: int) -> Array:
    """Triangles of unit area on Slaney's scale, which is linear up to 1 kHz (15 mel) and logarithmic above."""
    step = np.log(6.4) / 27
    mel = np.linspace(0, 15 + np.log(RATE_HZ / 2000) / step, bands + 2)
    edges = np.where(mel < 15, mel * 1000 / 15, 1000 * np.exp(step * (mel - 15)))
    hertz = np.fft.rfftfreq(WINDOW, 1 / RATE_HZ)
    triangles = [np.interp(hertz, edges[i : i + 3], (0, 2 / (edges[i + 2] - edges[i]), 0)) for i in range(bands)]
    return np.array(triangles, np.float32)


def log_mel(samples: Array, bands: int) -> Array:
    """(bands, one frame each 10 ms), over the 80 dB below the loudest point."""
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(samples, WINDOW // 2, "reflect"), WINDOW)[:-1:HOP]
    power = np.abs(np.fft.rfft(windows * np.hanning(WINDOW + 1)[:-1])).astype(np.float32) ** 2
    level = np.log10(np.maximum(_mel_filters(bands) @ power.T, 1e-10))
    return (np.maximum(level, level.max() - 8) + 4) / 4
