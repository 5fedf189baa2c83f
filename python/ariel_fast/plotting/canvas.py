"""Making and saving figures."""

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING

from ariel_fast.base.errors import InputError, require

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DATA, MODEL, GUIDE = "#1f5f8b", "#d1495b", "#8a8a8a"
PPM = 1e6


def new_figure(width: float, height: float, shown: bool = True) -> "Figure":
    """A figure, in inches. One that is `shown` belongs to pyplot, so notebooks display it."""
    if shown:
        make = require("matplotlib.pyplot", "plots").figure
    else:
        make = require("matplotlib.figure", "plots").Figure
    return make(figsize=(width, height), layout="constrained")


def image_format(path: str | os.PathLike[str]) -> str:
    """The format that a file's suffix names. Raises InputError if Matplotlib cannot write it."""
    known = require("matplotlib.backend_bases", "plots").FigureCanvasBase.get_supported_filetypes()
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix not in known:
        raise InputError(f"{path}: a figure's name must end in a suffix such as .png, .pdf or .svg")
    return suffix


def render(figure: "Figure", format: str) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format=format, dpi=130)
    return image.getvalue()
