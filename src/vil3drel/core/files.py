"""Where the package's own files are, and how files are written so that a crash loses nothing."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vil3drel.core.errors import SetupError


def shipped(folder: str) -> Path:
    """`models` or `config`, in a checkout or under `share/vil3drel` of an installation."""
    for parent in Path(__file__).resolve().parents:
        for root in (parent / "share" / "vil3drel", parent):
            if (root / "package.xml").is_file() and (root / folder).is_dir():
                return root / folder
    raise SetupError(f"the installation has no {folder} folder; install vil3drel again")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A path to write to, which replaces `path` only once it is whole and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
