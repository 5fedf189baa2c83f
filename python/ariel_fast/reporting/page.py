"""Writing the report as one file that loads nothing else."""

import base64
import hashlib
import json
import os
from importlib.resources import files
from typing import Any

from ariel_fast.files.atomic import atomic_write
from ariel_fast.reporting.content import Findings


def write_page(path: str | os.PathLike[str], findings: Findings) -> None:
    """A planet's plots are a block of data that the browser parses only when it is chosen."""
    script = "\n".join(map(_asset, ("plot.js", "planet.js", "overview.js")))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = _asset("page.html").format(style=_asset("page.css"), script=script, digest=digest)
    head, tail = page.split("<!-- data -->")
    with atomic_write(path) as stream:
        stream.write(head.encode())
        stream.write(_data_block("overview", findings.overview()))
        for planet in findings.prediction:
            stream.write(_data_block(f"planet-{planet}", findings.detail(planet)))
        stream.write(tail.encode())


def _asset(name: str) -> str:
    return (files("ariel_fast.reporting") / "assets" / name).read_text(encoding="utf-8")


def _data_block(name: str, values: Any) -> bytes:
    # With no "<" left in it, no text can end the block. The scripts show it only as text.
    text = json.dumps(values, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    return f'<script type="application/json" id="{name}">{text}</script>\n'.encode()
