"""Objects that a user has shown and named. Each view is kept as its embedding, size and colours; nothing is trained."""

import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock
from platformdirs import user_data_path
from scipy.special import expit

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Array, as_vector
from vil3drel.core.scene import SceneObject
from vil3drel.inputs.json_file import blaming, check_version, fields, items, number, read_json, write_json
from vil3drel.inputs.object_table import plain_name
from vil3drel.language.colours import colour_name

FORMAT_VERSION = 1
MAX_VIEWS = 5
# The newest views of a name are kept, up to this many.
MAX_STORED_VIEWS = 20
MAX_NAME_LENGTH = 60
# Two crops show the same object with even odds at this cosine; the odds change by e for each step.
SAME_COSINE = 0.8
COSINE_STEP = 0.02
# The spread of the logarithm of one object's length between views.
LENGTH_SPREAD = 0.2
# Log odds for a view that has none of the taught one's main colours.
OTHER_COLOUR = -6.0


@dataclass(frozen=True, eq=False)
class TaughtView:
    name: str
    model: str
    embedding: Array
    size: tuple[float, ...]
    colours: tuple[str, ...] = ()

    def log_odds(self, other: "TaughtView") -> float:
        """That both show the same object. Views embedded by different models say nothing."""
        if self.model != other.model or self.embedding.shape != other.embedding.shape:
            return -np.inf
        misfit = np.log(max(*other.size, 1e-3) / max(*self.size, 1e-3)) / LENGTH_SPREAD
        recoloured = bool(self.colours and other.colours) and set(self.colours).isdisjoint(other.colours)
        return (
            (self.embedding @ other.embedding - SAME_COSINE) / COSINE_STEP - misfit**2 / 2 + OTHER_COLOUR * recoloured
        )


def view_of(item: SceneObject, model: str, embedding: Array, name: str = "") -> TaughtView:
    colours = tuple(colour_name(rgb) for rgb, share in item.colours if share >= item.colours[0][1] / 2)
    return TaughtView(name, model, embedding, item.box.size, colours)


def taught_name(text: str) -> str:
    """ "My pill box" is "pill box": a sentence may call it my, your or the pill box."""
    first, _, rest = plain_name(text).partition(" ")
    name = rest if first in ("my", "our", "your", "the", "a", "an") and rest else plain_name(text)
    if not any(map(str.isalnum, name)) or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise InputError(f"a name must be words of at most {MAX_NAME_LENGTH} characters, not {text!r:.70}")
    return name


class TaughtObjects:
    """A JSON file, read again whenever it changes, so that a running robot learns what the command line teaches."""

    def __init__(self, path: str = "") -> None:
        self.path = Path(path).expanduser() if path else user_data_path("vil3drel") / "taught.json"
        self._views: list[TaughtView] = []
        self._read_at: tuple[int, int] | None = None
        self._lock = threading.Lock()

    @property
    def names(self) -> dict[str, int]:
        """Each name, with its number of views."""
        names = [view.name for view in self._current()]
        return {name: names.count(name) for name in names}

    def add(self, views: list[TaughtView]) -> int:
        """Stores views of one name, and returns how many it now has."""
        name = views[0].name
        with self._editing():
            old = self._current()
            own = [*(view for view in old if view.name == name), *views][-MAX_STORED_VIEWS:]
            self._save([view for view in old if view.name != name] + own)
        return len(own)

    def forget(self, name: str) -> None:
        name = taught_name(name)
        with self._editing():
            if name not in self.names:
                raise InputError(f"no object called {name!r} was taught. Taught: {', '.join(self.names) or 'nothing'}")
            self._save([view for view in self._current() if view.name != name])

    def recognise(self, seen: TaughtView) -> tuple[str, float]:
        """The likeliest taught name, and its probability."""
        odds, name = max(((view.log_odds(seen), view.name) for view in self._current()), default=(-np.inf, ""))
        return name, float(expit(odds))

    def _editing(self) -> FileLock:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(f"{self.path}.lock")

    def _current(self) -> list[TaughtView]:
        with self._lock:
            if not self.path.exists():
                return []
            status = self.path.stat()
            if self._read_at != (status.st_mtime_ns, status.st_ino):
                with blaming(self.path):
                    document = fields(read_json(self.path), "a file of taught objects", ("views",))
                    check_version(document, FORMAT_VERSION)
                    self._views = [_view(entry) for entry in items(document["views"], "views")]
                self._read_at = (status.st_mtime_ns, status.st_ino)
            return self._views

    def _save(self, views: list[TaughtView]) -> None:
        entries = [{**vars(view), "embedding": view.embedding.astype(float).round(5).tolist()} for view in views]
        write_json(self.path, {"version": FORMAT_VERSION, "views": entries})
        self._read_at = None


def _view(entry: object) -> TaughtView:
    given = fields(entry, "a view", ("name", "model", "embedding", "size"))
    embedding = np.array([number(value, "an embedding") for value in items(given["embedding"], "embedding")])
    colours = tuple(map(str, items(given.get("colours", []), "colours")))
    name, size = taught_name(str(given["name"])), as_vector(given["size"], "size")
    return TaughtView(name, given["model"], embedding, size, colours)
