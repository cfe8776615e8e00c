"""Which of the package's extras brings a library that is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from vil3drel.core.errors import SetupError

# By the names that they are imported under. setup.py lists them as they are installed.
EXTRAS = {
    "speech": ("sounddevice", "soundfile", "soxr"),
    "sim": ("matplotlib", "moderngl"),
    "ray": ("ray",),
    "unity": ("grpc", "mlagents_envs"),
    "train": ("lightning", "sklearn"),
    "test": ("piper",),
}


@contextmanager
def naming_missing_libraries() -> Iterator[None]:
    """Turns a failed import into a `SetupError` with the command that mends it."""
    try:
        yield
    except ModuleNotFoundError as error:
        library = (error.name or "").partition(".")[0]
        if library == "vil3drel":
            raise
        extra = next((f"[{name}]" for name, libraries in EXTRAS.items() if library in libraries), "")
        raise SetupError(f'{error}; in the checkout, run: pip install ".{extra}"') from error
