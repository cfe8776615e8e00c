"""One reader for the released CAESAR-L and CAESAR-XL and for datasets made here. It needs no GL and no models."""

import logging
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from PIL import Image

from vil3drel.core.cues import Cues
from vil3drel.core.errors import InputError
from vil3drel.core.layout import Viewpoint
from vil3drel.core.scene import Scene
from vil3drel.inputs.json_file import check_version, fields, read_json
from vil3drel.inputs.object_table import plain_name, scene_from_table
from vil3drel.sim.dataset.layout import ANNOTATIONS, LOCATION_KEYS, SLOTS, STILL, VERSION, VIDEO, PixelBox, split_of
from vil3drel.sim.settings import NEUTRAL, PERSPECTIVES, SPLITS, Sentence, Setting

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png")
# The released folders name no split, so their scenes are dealt out by name in these shares.
RELEASED_SPLITS = (0.8, 0.1, 0.1)


@dataclass(frozen=True, eq=False)
class Recording:
    """One scene. `data` is its data.json. The released datasets have no `scene`, `viewpoints` or `cues`."""

    folder: Path
    data: dict[str, Any]
    split: str
    names: dict[int, str]
    target: int
    sentences: tuple[Sentence, ...]
    absent_sentences: tuple[Sentence, ...]

    @cached_property
    def _entries(self) -> dict[Setting, dict[str, Any]]:
        return {setting: entry for key, entry in self.data.items() if (setting := Setting.named(key))}

    @cached_property
    def _folders(self) -> dict[Setting, Path]:
        return {setting: path for path in self.folder.iterdir() if (setting := Setting.named(path.name))}

    @property
    def settings(self) -> list[Setting]:
        """The released data.json lists all seven, whichever were recorded."""
        return [setting for setting in Setting if setting in (self._folders or self._entries)]

    @cached_property
    def scene(self) -> Scene | None:
        return scene_from_table(self.data["scene"]) if "scene" in self.data else None

    @property
    def viewpoints(self) -> dict[str, Viewpoint]:
        return {name: Viewpoint(**viewpoint) for name, viewpoint in self.data.get("viewpoints", {}).items()}

    def indicated(self, setting: Setting) -> int | None:
        """The id of what the person looks or points at, where that is known."""
        if not setting.wrong:
            return None if setting is Setting.ONLY_OBJECTS else self.target
        return dict(enumerate(self.names)).get(self._entries.get(setting, {}).get("wrong_object_id", -1))

    def cues(self, setting: Setting) -> Cues | None:
        person = self._entries.get(setting, {}).get("person")
        return person and Cues(person["head"], person["fingertip"], person["head_ray"], person["time_s"])

    def image(self, setting: Setting, view: str) -> Path | None:
        """The colour still. In a dataset made here with depth, its folder is a frame folder."""
        return next(iter(self._images(setting, view, STILL)), None)

    def video(self, setting: Setting, view: str) -> list[Path]:
        return self._images(setting, view, VIDEO)

    def _images(self, setting: Setting, view: str, kind: str) -> list[Path]:
        base = self._folders.get(setting, self.folder / str(setting)) / f"{view}_view"
        found = (path for folder in base.glob(f"{kind}*") for path in folder.rglob("*"))
        images = (path for path in found if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith("."))
        return sorted(
            path for path in images if not re.search("depth|skelet|instances", str(path.relative_to(base)).lower())
        )

    def boxes(self, setting: Setting, view: str) -> dict[int, PixelBox]:
        """(left, top, right, bottom) in the still, for the objects that it shows."""
        entry = self._entries.get(setting, {})
        if "boxes" in (camera := entry.get(f"{view}_cam", {})):
            return {int(id_): tuple(box) for id_, box in camera["boxes"].items() if int(id_) in self.names}
        found = {}
        for id_, row in zip(self.names, self.data["objects"], strict=True):
            prefix = f"{setting.key}_" * (view == "ego") + f"{view}_view_object"
            if f"{prefix}_start_point" not in row and id_ == self.target:  # CAESAR-XL keeps this one by the setting
                row, prefix = entry, f"{view}_view_object"
            start, end = row.get(f"{prefix}_start_point"), row.get(f"{prefix}_end_point")
            if start and end and start["x"] >= 0:
                top, bottom = end["y"], start["y"]
                if top > bottom:  # CAESAR-XL counts y from the bottom
                    top, bottom = (self._height(setting, view) - y for y in (top, bottom))
                found[id_] = (start["x"], top, end["x"], bottom)
        return found

    def _height(self, setting: Setting, view: str) -> int:
        if (path := self.image(setting, view)) is None:
            raise InputError(
                f"{self.folder} has no {view} image for {setting}, and its boxes depend on the image's height"
            )
        with Image.open(path) as image:
            return image.height


@dataclass(frozen=True)
class Sample:
    """For CAESAR's task: `matches` is whether the words and the scene or gesture mean the same object."""

    recording: Recording
    setting: Setting
    sentence: Sentence
    matches: bool


def read_dataset(folder: Path, split: str | None = None) -> Iterator[Recording]:
    """The scenes in order of name. The released data has a few broken files; such scenes are logged and passed over."""
    if split not in (None, *SPLITS):
        raise InputError(f"there is no split {split!r}. There are: {', '.join(SPLITS)}")
    paths = sorted(path for path in Path(folder).glob(f"*/{ANNOTATIONS}") if not path.parent.name.startswith("."))
    problem, any_read = f"{folder} is not a CAESAR dataset: none of its folders holds a {ANNOTATIONS}", False
    for path in paths:
        try:
            recording = read_recording(path.parent)
        except InputError as error:
            problem = str(error)
            logging.getLogger(__name__).warning("Passed over %s", problem)
            continue
        any_read = True
        if split in (None, recording.split):
            yield recording
    if not any_read:
        raise InputError(problem)


def samples(folder: Path, split: str | None = None) -> Iterator[Sample]:
    return (sample for recording in read_dataset(folder, split) for sample in samples_of(recording))


def samples_of(recording: Recording) -> Iterator[Sample]:
    """Every sentence in every setting. With no person, the sentences about an absent object are the mismatches."""
    for setting in recording.settings:
        yield from (Sample(recording, setting, sentence, not setting.wrong) for sentence in recording.sentences)
        if setting is Setting.ONLY_OBJECTS:
            yield from (Sample(recording, setting, sentence, False) for sentence in recording.absent_sentences)


def grounding_examples(
    folder: Path, split: str | None = None
) -> Iterator[tuple[Scene, str, tuple[int, ...], Viewpoint]]:
    """For training the grounder: the true scene, a sentence, the ids that it fits (maybe none), and its viewpoint."""
    for recording in read_dataset(folder, split):
        if (scene := recording.scene) is None:
            raise InputError(f"{recording.folder} has no 3D boxes; only datasets from `vil3drel simulate` have them")
        viewpoints = recording.viewpoints
        for sentence in (*recording.sentences, *recording.absent_sentences):
            yield scene, sentence.text, sentence.fits, viewpoints.get(sentence.perspective, viewpoints["exo"])


def read_recording(folder: Path) -> Recording:
    path = folder / ANNOTATIONS
    try:
        data = fields(read_json(path), "the file", ("objects", "instructions"))
        check_version(data, VERSION)
        names = {int(row["object_id"]): plain_name(row["object_name"]) for row in data["objects"]}
        (target,) = (row for row in data["objects"] if row["object_type"].lower() == "chosen")
        if "sentences" in data:
            said, absent = (tuple(map(_sentence, data[key])) for key in ("sentences", "absent_sentences"))
        else:
            names = {id_: _tidy(name) for id_, name in names.items()}
            said, absent = _released_sentences(data, target)
        split = plain_name(data.get("split") or split_of(zlib.crc32(folder.name.encode()), RELEASED_SPLITS))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path}: not a CAESAR scene ({error!r:.80})") from error
    return Recording(folder, data, split, names, int(target["object_id"]), said, absent)


def _sentence(row: dict[str, Any]) -> Sentence:
    return Sentence(
        row["text"], int(row["template"]), row["perspective"], row["attribute"] or "", tuple(map(int, row["fits"]))
    )


def _tidy(text: str) -> str:
    """Unity's object names end in digits, and empty slots leave double spaces."""
    return plain_name(re.sub(r"\d", "", text))


def _released_sentences(data: dict[str, Any], target: dict[str, Any]) -> tuple[tuple[Sentence, ...], ...]:
    """With no geometry to check a relation against, it is taken to fit every object of that name and attribute."""

    def looks(row: dict[str, Any], template: int, attribute: str) -> tuple[Any, ...]:
        word = {"": "", "size": row.get("object_size"), "colour": row.get("object_color", {}).get("name")}[attribute]
        return _tidy(row["object_name"]), word, template == 3 and row.get(LOCATION_KEYS["exo"])

    said, absent = [], {}
    for (template, attribute), (key, slot) in SLOTS.items():
        alike = (
            row for row in data["objects"] if looks(row, template, attribute) == looks(target, template, attribute)
        )
        fits = tuple(int(row["object_id"]) for row in alike)
        for perspective in PERSPECTIVES if template > 2 else (NEUTRAL,):
            entry = data["instructions"].get(key if template <= 2 else f"{perspective}_{key}", {})
            if text := entry.get(f"instruction_string_{slot}"):
                said.append(Sentence(_tidy(text), template, perspective, attribute, fits))
            if slot == 2 and (text := entry.get("non_existence_string")):
                absent[key, perspective] = Sentence(_tidy(text), template, perspective, attribute)
    return tuple(said), tuple(absent.values())
