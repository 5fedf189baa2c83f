"""Third-party data and independent tools, kept beside the checkout. Tests skip without them."""

import importlib.util
import sys
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"


def reference_file(relative):
    path = SHARED / "data" / relative
    if not path.exists():
        pytest.skip(f"no reference data at ../shared/data/{relative}")
    return path


def reference_tool(name, *needs):
    """Import ../shared/tools/<name>.py, which needs the given packages."""
    path = SHARED / "tools" / f"{name}.py"
    if not path.exists():
        pytest.skip(f"no reference tool at ../shared/tools/{name}.py")
    for package in needs:
        pytest.importorskip(package)
    key = f"reference_{name}"
    if key not in sys.modules:
        spec = importlib.util.spec_from_file_location(key, path)
        sys.modules[key] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[key])
    return sys.modules[key]
