"""Methods by name. Each is imported when it is first asked for."""

import importlib
from typing import Any

from ariel_fast.base.errors import InputError
from ariel_fast.base.settings import settings_of, with_settings
from ariel_fast.methods.interface import Method

METHODS = ("baseline", "piecewise", "surface", "ensemble", "subsample", "bayes", "joint")
DEFAULT_METHOD = "joint"


def get_method(method: str | Method | None = None) -> Method:
    """The method that a name stands for. A Method is returned as it is; None is the default.

    A name is one of METHODS, or `package.module:Class` for a method of your own. Options follow a
    colon, as in `surface:model=B` or `joint:prior=false`, with commas or colons between them.
    """
    if isinstance(method, Method):
        return method
    if not isinstance(method, str | None):
        raise InputError(f"method must be a name or an instance of Method, not {method!r}")
    parts = [part.strip() for part in (method or DEFAULT_METHOD).replace(",", ":").split(":")]
    name = ":".join(part for part in parts if part and "=" not in part)
    chosen = method_class(name)()
    return with_settings(chosen, [part for part in parts if "=" in part], f"method {chosen.name}")


def method_class(name: str) -> type[Method]:
    """The class behind a name without options. `package.module:Class` imports that module."""
    if name.lower() in METHODS:
        module = importlib.import_module(f"ariel_fast.methods.{name.lower()}")
        return getattr(module, name.capitalize())
    module_name, _, class_name = name.partition(":")
    if module_name in METHODS:
        raise InputError(f"method {name!r}: write each option as name=value")
    if not class_name or not all(map(str.isidentifier, module_name.split("."))):
        raise InputError(f"unknown method {name!r}; choose from {', '.join(METHODS)}")
    try:
        found = getattr(importlib.import_module(module_name), class_name)
    except (ImportError, AttributeError) as error:
        raise InputError(f"method {name!r} cannot be imported: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Method)):
        raise InputError(f"method {name!r} is not a subclass of ariel_fast.Method")
    return found


def options_of(method: Method) -> dict[str, Any]:
    """A method's options: its fields, without what it has learnt."""
    return settings_of(method)
