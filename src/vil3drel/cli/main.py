"""The `vil3drel` program: collects the commands, and turns a bad input into one line and exit status 2."""

import pkgutil
import sys
from importlib import import_module

import typer

from vil3drel.core.errors import Vil3drelError
from vil3drel.core.extras import naming_missing_libraries


def collect_commands(package_name: str, description: str | None = None) -> typer.Typer:
    """A command for each module that defines `command`, and a group for each sub-package."""
    package = import_module(package_name)
    app = typer.Typer(
        help=description or package.__doc__, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    for entry in pkgutil.iter_modules(package.__path__):
        path, name = f"{package_name}.{entry.name}", entry.name.replace("_", "-")
        if entry.ispkg:
            app.add_typer(collect_commands(path), name=name)
        elif command := getattr(import_module(path), "command", None):
            app.command(name)(command)
    return app


def main() -> None:
    try:
        with naming_missing_libraries():
            collect_commands("vil3drel.cli", import_module("vil3drel").__doc__)(prog_name="vil3drel")
    except (Vil3drelError, OSError) as error:
        print(f"vil3drel: {error}", file=sys.stderr)
        sys.exit(2)
