"""Sound as the speech models take it: mono float32 at 16 kHz."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr

from vil3drel.core import limits
from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Array

RATE_HZ = 16_000
# From the telephone to the studio. A rate outside these is a wrong setting or a damaged header.
MIN_RATE_HZ, MAX_RATE_HZ = 8_000, 192_000


class Resampler:
    """A stream at any rate and channel count, piece by piece."""

    def __init__(self, rate_hz: int, channels: int = 1):
        if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
            raise InputError(f"the sample rate must be {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz, not {rate_hz}")
        self._channels = channels
        self._stream = soxr.ResampleStream(rate_hz, RATE_HZ, 1)
        self._leftover = b""

    def convert(self, samples: Array, last: bool = False) -> Array:
        """Interleaved samples from -1 to 1."""
        mono = np.nan_to_num(samples, posinf=0, neginf=0).reshape(-1, self._channels).mean(axis=1, dtype=np.float32)
        return self._stream.resample_chunk(mono, last)

    def convert_pcm(self, data: bytes) -> Array:
        """Little-endian 16-bit samples, cut anywhere."""
        data = self._leftover + data
        whole = len(data) - len(data) % (2 * self._channels)
        self._leftover = data[whole:]
        return self.convert(np.frombuffer(data[:whole], "<i2") / np.float32(32768))


def read_audio(path: Path) -> Iterator[Array]:
    """A WAV, FLAC, Ogg or MP3 file, a second at a time."""
    if not path.is_file():
        raise InputError(f"there is no audio file {path}")
    try:
        with soundfile.SoundFile(path) as file:
            resampler = Resampler(file.samplerate, file.channels)
            limits.AUDIO.check(file.frames / file.samplerate, str(path))
            while len(block := file.read(file.samplerate, dtype="float32")):
                yield resampler.convert(block)
            yield resampler.convert(block, last=True)
    except soundfile.LibsndfileError as error:
        raise InputError(f"cannot read {path} as WAV, FLAC, Ogg or MP3: {error.error_string}") from error
