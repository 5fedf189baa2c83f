"""Methods by name. Each is imported when it is first asked for."""

import dataclasses
import importlib
import json
from typing import Any

from ariel_fast.base.errors import InputError
from ariel_fast.methods.interface import Method

METHODS = ("baseline", "piecewise", "surface", "ensemble", "subsample", "bayes", "joint")
DEFAULT_METHOD = "joint"

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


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
    options = dict(part.split("=", 1) for part in parts if "=" in part)
    return with_options(method_class(name)(), options)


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
    names = [field.name for field in dataclasses.fields(method) if field.init]
    return {name: getattr(method, name) for name in names if name != "learnt"}


def with_options(method: Method, options: dict[str, str]) -> Method:
    """A copy of `method` with options that are given as text."""
    current, changes = options_of(method), {}
    for typed, text in options.items():
        option = typed.strip().replace("-", "_")
        if option not in current:
            known = ", ".join(current) or "none"
            raise InputError(f"method {method.name} has no option {typed!r}; it has {known}")
        try:
            changes[option] = _convert(text.strip(), current[option])
        except (KeyError, ValueError):
            raise InputError(
                f"option {option} of method {method.name} takes a value like "
                f"{current[option]!r}, not {text!r}"
            ) from None
    return dataclasses.replace(method, **changes) if changes else method


def _convert(text: str, default: Any) -> Any:
    """`text` in the type of an option's default. Plus signs separate a tuple's items."""
    if isinstance(default, bool):
        return _BOOLEANS[text.lower()]
    if isinstance(default, int | float | str):
        return type(default)(text)
    if isinstance(default, tuple):
        return tuple(_convert(item, next(iter(default), None)) for item in text.split("+"))
    if default is not None:
        raise ValueError(text)
    try:
        return json.loads(text.lower().replace("none", "null"))
    except ValueError:
        return text
