"""A local microphone, through PortAudio."""

from collections.abc import Callable
from typing import Any

from vil3drel.core.errors import SetupError
from vil3drel.core.geometry import Array
from vil3drel.speech.audio import Resampler

BLOCK_S = 0.05  # adds this much to the delay of an answer


def open_microphone(name: str, deliver: Callable[[Array], None]) -> Any:
    """A running stream, to be closed. `name` is "default" or part of a device's name. `deliver` gets 16 kHz mono."""
    try:
        import sounddevice
    except OSError as error:
        raise SetupError("a microphone needs PortAudio: sudo apt-get install libportaudio2") from error

    device = None if name == "default" else name
    try:
        rate_hz = int(sounddevice.query_devices(device, "input")["default_samplerate"])
        resampler = Resampler(rate_hz)
        stream = sounddevice.InputStream(
            rate_hz, round(BLOCK_S * rate_hz), device, 1, callback=lambda block, *_: deliver(resampler.convert(block))
        )
        stream.start()
    except (sounddevice.PortAudioError, ValueError) as error:
        names = [entry["name"] for entry in sounddevice.query_devices() if entry["max_input_channels"]]
        cause = str(error).partition("\n")[0]
        raise SetupError(
            f"cannot open the microphone {name!r} ({cause}). There are: {', '.join(names) or 'none'}"
        ) from error
    return stream
