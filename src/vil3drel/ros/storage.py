"""Where services save things. Anyone on the ROS graph can call them, so a request gives a name and never a path."""

import re
from pathlib import Path

from platformdirs import user_data_path

from vil3drel.core.errors import InputError

STORAGE_HELP = "The folder of saved maps and requests. Empty means the namespace's own, in the user's data folder"


class Storage:
    def __init__(self, folder: str, namespace: str) -> None:
        self._root = (
            Path(folder).expanduser().resolve() if folder else user_data_path("vil3drel") / namespace.strip("/")
        )

    def path(self, kind: str, name: str) -> Path:
        if not re.fullmatch(r"\w[\w-]{0,99}", name):
            raise InputError(f"{name!r:.80} is no name to store under; use letters, digits, - and _")
        return self._root / kind / name
