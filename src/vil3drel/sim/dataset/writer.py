"""Writing a dataset. A scene's folder appears only when it is whole, so a run that stops can always go on."""

import errno
import fcntl
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from vil3drel.core.errors import InputError, SetupError
from vil3drel.core.files import atomic_path
from vil3drel.inputs.json_file import blaming, check_version, fields, read_json, write_json
from vil3drel.sim.dataset.config import DatasetConfig
from vil3drel.sim.dataset.layout import MANIFEST, VERSION, scene_name
from vil3drel.sim.dataset.scene_files import Files, models_of
from vil3drel.sim.dataset.workers import make_scenes
from vil3drel.sim.models.library import built_in, fingerprint
from vil3drel.sim.tabletop import BACKDROP

# Raise this whenever a seed would give other scenes than before, so that old and new are never mixed.
GENERATOR = 1
PARTIAL = ".partial-"


def write_dataset(
    config: DatasetConfig,
    folder: Path,
    workers: int | None = None,
    ray_address: str | None = None,
    progress: Callable[[int], object] = lambda done: None,
    finish: Callable[[], object] = lambda: None,
) -> int:
    """Adds the scenes that `folder` lacks, and returns how many. `finish` runs while the folder is still held."""
    manifest, credits = _manifest(config), _credits(config)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _held(folder):
            _claim(folder, manifest)
            with atomic_path(folder / "CREDITS.txt") as partial:
                partial.write_text(credits, encoding="utf-8")
            missing = [index for index in range(config.scenes) if not (folder / scene_name(index)).is_dir()]
            progress(config.scenes - len(missing))
            with closing(make_scenes(config, missing, workers, ray_address)) as made:
                for count, (index, files) in enumerate(made, start=1):
                    _write_scene(folder / scene_name(index), files)
                    progress(config.scenes - len(missing) + count)
            finish()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        kept = len(list(folder.glob("scene_*")))
        raise SetupError(
            f"the disk is full. The {kept} finished scenes in {folder} are kept; free some space and run this again"
        ) from error
    return len(missing)


def _manifest(config: DatasetConfig) -> dict[str, Any]:
    """All that decides what scene k holds. The number of scenes does not, so a dataset can be extended."""
    models = models_of(config)
    if len(models) < 2:
        raise InputError("a dataset needs at least two categories, so that a gesture can mean another kind of thing")
    chosen = {key: value for key, value in asdict(config).items() if key not in ("scenes", "meshes")}
    return json.loads(json.dumps({"version": VERSION, "generator": GENERATOR, **chosen, "models": fingerprint(models)}))


def _credits(config: DatasetConfig) -> str:
    groups = [*models_of(config).values(), *(built_in("room")[name] for name in BACKDROP)]
    lines = sorted({credit for group in groups for model in group if (credit := model.credit)})
    heading = (
        "Made with vil3drel's CAESAR simulator. The people are derived from MakeHuman's CC0 body.\n"
        "The images may show these models, which were rescaled, simplified and in some cases recoloured:\n\n"
    )
    return heading + "\n".join(lines) + "\n"


@contextmanager
def _held(folder: Path) -> Iterator[None]:
    """The system lets go of this lock when the process ends, however it ends."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another run is writing to {folder}") from None
        yield
    finally:
        os.close(handle)


def _claim(folder: Path, manifest: dict[str, Any]) -> None:
    path, advice = folder / MANIFEST, "Nothing was changed; choose another folder"
    if path.is_file():
        with blaming(path):
            found = fields(read_json(path), "the file")
            check_version(found, VERSION)
        if changed := [key for key in manifest if found.get(key) != manifest[key]]:
            key = changed[0]
            raise InputError(
                f"{folder} holds another dataset: its {key} is {found.get(key)}, not {manifest[key]}. {advice}"
            )
    elif others := [p.name for p in folder.iterdir() if not p.name.startswith(PARTIAL) and p.name != "lost+found"]:
        raise InputError(f"{folder} holds other files, such as {min(others)}. {advice}")
    else:
        write_json(path, manifest)
    for left_over in [*folder.glob(f"{PARTIAL}*"), *folder.glob(f"report/{PARTIAL}*")]:
        shutil.rmtree(left_over) if left_over.is_dir() else left_over.unlink()


def _write_scene(folder: Path, files: Files) -> None:
    partial = folder.with_name(PARTIAL + folder.name)
    try:
        for name, data in files.items():
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            (partial / name).write_bytes(data)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
