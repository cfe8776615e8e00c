"""Any input as a `Scene`. An object table needs no perception, and loads none of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from vil3drel.core.errors import InputError
from vil3drel.core.frame import Cloud, Frame
from vil3drel.core.geometry import Array
from vil3drel.core.scene import Scene
from vil3drel.inputs.object_table import read_table

if TYPE_CHECKING:
    from vil3drel.perception.config import PerceptionConfig
    from vil3drel.perception.perceiver import Perceiver

Progress = Callable[[float], None]


@dataclass(frozen=True)
class InputOptions:
    """`cameras` and `fixed_frame` are for bags. `unit` (m, cm, mm) and `up` (such as y or -z) are for cloud files."""

    cameras: Sequence[str] = ()
    fixed_frame: str = ""
    unit: str = ""
    up: str = ""


@dataclass(frozen=True, eq=False)
class Loaded:
    """Where the scene comes from one reading, `mask` gives its object's id at each pixel or point."""

    scene: Scene
    reading: Frame | Cloud | None = None
    mask: Array | None = None


def load_scene(
    source: str | Path | Frame | Cloud,
    perception: "PerceptionConfig | Perceiver | None" = None,
    options: InputOptions | None = None,
) -> Scene:
    """`source` is a frame folder, a folder of them, a PLY or PCD file, a ROS 2 bag, an object table, or a reading.

    Pass a `Perceiver` to load its networks once for many inputs.
    """
    return load_input(source, perception, options).scene


def load_input(
    source: str | Path | Frame | Cloud,
    perception: "PerceptionConfig | Perceiver | None" = None,
    options: InputOptions | None = None,
    progress: Progress | None = None,
) -> Loaded:
    """`load_scene`, with what a picture needs. `progress` hears the share done of a sequence or a bag."""
    if not isinstance(source, Frame | Cloud):
        if not str(source).strip():
            raise InputError("the input's path is empty")
        source = Path(source).expanduser()
        if not source.exists():
            raise InputError(f"{source}: no such file or folder")
        if source.name.lower() == "camera.json":
            source = source.parent
        elif source.suffix.lower() == ".json" and not source.is_dir():
            return Loaded(read_table(source))
    from vil3drel.pipeline.cache_repair import mending_numba
    from vil3drel.pipeline.playback import play

    return Loaded(*mending_numba(lambda: play(source, perception, options or InputOptions(), progress)))
