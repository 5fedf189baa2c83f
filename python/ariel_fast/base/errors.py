"""The errors that a user can put right. The command prints them without a traceback."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """A file, array or option cannot be used. The message names it and the cause."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed. The message says how to get it."""


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, which the package's `extra` provides."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{error.name} is not installed. Install ariel_fast with its '{extra}' extra: "
            f'pip install ".[{extra}]" in its source folder'
        ) from error
