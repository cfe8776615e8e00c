"""Errors whose message is one line, fit to show a user."""


class Vil3drelError(Exception):
    """Something that the user can put right. The command line prints it and exits with status 2."""


class InputError(Vil3drelError, ValueError):
    """A file, message, sentence or option that cannot be used."""


class SetupError(Vil3drelError, RuntimeError):
    """A missing library, model or device. The message names the fix."""
