"""What a dataset holds. config/simulate/default.yaml explains each setting."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import yaml

from vil3drel.core import limits
from vil3drel.core.errors import InputError
from vil3drel.core.files import shipped
from vil3drel.inputs.json_file import blaming, number
from vil3drel.inputs.object_table import plain_name
from vil3drel.sim.people.avatar import AVATARS
from vil3drel.sim.settings import SPLITS, VIEWS, Setting

MIN_SIDE_PX, MAX_FPS, MAX_SCENES = 32, 120, 10**7
_TRUTHS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True)
class DatasetConfig:
    scenes: int = 100
    seed: int = 0
    splits: tuple[float, ...] = (0.8, 0.1, 0.1)
    settings: tuple[str, ...] = tuple(map(str, Setting))
    views: tuple[str, ...] = VIEWS
    width: int = 720
    height: int = 480
    depth: bool = True
    clouds: bool = False
    skeleton: bool = False
    noise: bool = False
    antialias: bool = False
    video: bool = False
    video_fps: int = 15
    video_depth: bool = False
    cluttered: bool = False
    avatars: tuple[str, ...] = AVATARS
    categories: tuple[str, ...] = ()
    meshes: Path | None = None

    def __post_init__(self) -> None:
        ranges = {"scenes": (1, MAX_SCENES), "seed": (0, 2**63), "video_fps": (1, MAX_FPS)}
        for name, (low, high) in (ranges | dict.fromkeys(("width", "height"), (MIN_SIDE_PX, 8192))).items():
            if not low <= getattr(self, name) <= high:
                raise InputError(f"{name} must be from {low} to {high}, not {getattr(self, name)}")
        limits.PIXELS.check(self.width * self.height * (4 if self.antialias else 1), "the image")
        if len(self.splits) != len(SPLITS) or min(self.splits) < 0 or abs(sum(self.splits) - 1) > 0.011:
            raise InputError(
                f"splits are the shares of {', '.join(SPLITS)} and add up to 1, unlike {list(self.splits)}"
            )
        # One order and spelling, so that the same choice is the same dataset.
        settings = [str(Setting.parse(name)) for name in self.settings]
        object.__setattr__(self, "settings", _chosen("settings", settings, tuple(map(str, Setting))))
        object.__setattr__(self, "views", _chosen("views", [view.lower() for view in self.views], VIEWS))
        object.__setattr__(self, "avatars", _chosen("avatars", [name.lower() for name in self.avatars], AVATARS))
        object.__setattr__(self, "categories", tuple(sorted(set(map(plain_name, self.categories)))))
        object.__setattr__(self, "meshes", Path(self.meshes).expanduser().resolve() if self.meshes else None)
        if not (self.settings and self.avatars):
            raise InputError("settings and avatars must each name at least one")
        if self.video_depth and not self.video:
            raise InputError("video_depth needs video")

    def changed(self, /, **values: Any) -> "DatasetConfig":
        """With values that may still be text, as in a file or on the command line."""
        defaults = {field.name: field.default for field in fields(self)}
        if unknown := [name for name in values if name not in defaults]:
            raise InputError(f"there is no setting {unknown[0]!r:.60}. There are: {', '.join(defaults)}")
        return replace(self, **{name: _parsed(name, value, defaults[name]) for name, value in values.items()})


def presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted((shipped("config") / "simulate").glob("*.yaml"))}


def read_config(name_or_path: str | Path) -> DatasetConfig:
    """A preset's name, or a YAML file. What the file leaves out keeps its default."""
    path = presets().get(str(name_or_path).lower(), Path(name_or_path))
    if not path.is_file():
        raise InputError(f"{path} is not a file, nor one of the presets: {', '.join(presets())}")
    with blaming(path):
        try:
            # Everything is read as text, or YAML would take the seed 010 for 8.
            root = yaml.compose(path.read_bytes(), yaml.BaseLoader)
        except yaml.YAMLError as error:
            raise InputError(f"not valid YAML: {' '.join(str(error).split())}") from error
        if not isinstance(root, yaml.MappingNode):
            raise InputError("it must hold settings, one a line, such as `scenes: 100`")
        values: dict[str, Any] = {}
        for key, node in root.value:
            name = plain_name(key.value).replace("-", " ").replace(" ", "_")
            if name in values:
                raise InputError(f"{name} is set twice")
            values[name] = yaml.BaseLoader("").construct_object(node, deep=True)
        if isinstance(values.get("meshes"), str) and values["meshes"].lower() not in ("", "none", "null", "~"):
            values["meshes"] = path.parent / Path(values["meshes"]).expanduser()
        return DatasetConfig().changed(**values)


def _chosen(what: str, given: Sequence[str], choices: Sequence[str]) -> tuple[str, ...]:
    if unknown := [name for name in given if name not in choices]:
        raise InputError(f"{what} cannot have {unknown[0]!r:.60}. There are: {', '.join(choices)}")
    return tuple(name for name in choices if name in given)


def _parsed(name: str, value: Any, default: Any) -> Any:
    text = str(value).strip().lower()
    if isinstance(value, dict):
        raise InputError(f"{name} must be a value or a list, not a mapping")
    if isinstance(default, bool):
        if text not in _TRUTHS:
            raise InputError(f"{name} must be true or false, not {value!r:.60}")
        return _TRUTHS[text]
    if isinstance(default, int):
        if not text.removeprefix("-").isdecimal():
            raise InputError(f"{name} must be a whole number in plain digits, not {value!r:.60}")
        return int(text)
    if text in ("none", "null", "~"):
        return () if isinstance(default, tuple) else None
    if isinstance(default, tuple):
        entries = value if isinstance(value, list | tuple) else str(value).split(",")
        words = tuple(filter(None, (str(entry).strip() for entry in entries)))
        return tuple(number(word, name) for word in words) if name == "splits" else words if text else default
    if not isinstance(value, str | Path):
        raise InputError(f"{name} must be one folder, not {value!r:.60}")
    return value
