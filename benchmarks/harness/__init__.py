"""What benchmark files use. See benchmarks/README.md."""

from harness.case import Case, Peers

__all__ = ["Case", "Peers"]
