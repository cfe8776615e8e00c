"""The command line that starts each kind of simulator."""

import shlex
import sys
from pathlib import Path

from vil3drel.core.errors import InputError

BUILT_IN, EDITOR = "builtin", "editor"


def command(simulator: str, arguments: str = "") -> list[str]:
    """Empty for the editor, which its user starts."""
    try:
        words = shlex.split(arguments)
    except ValueError as error:
        raise InputError(f"cannot read simulator_args: {error}") from error
    if simulator.lower() == EDITOR:
        return []
    if simulator.lower() == BUILT_IN:
        return [sys.executable, "-m", "vil3drel", "peer", *words]
    # ML-Agents users name a build without its extension.
    for path in (Path(simulator + ending).expanduser() for ending in ("", ".x86_64")):
        if path.is_file():
            return [str(path.absolute()), *words]
    raise InputError(f"the simulator must be {BUILT_IN}, {EDITOR} or a Unity build, and there is no file {simulator}")


def check_setting(simulator: str, setting: str) -> None:
    """A Unity scene has settings of its own."""
    if setting and simulator.lower() == BUILT_IN:
        from vil3drel.bridge import episodes

        episodes.check_setting(setting)
