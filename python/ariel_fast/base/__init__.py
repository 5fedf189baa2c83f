"""Errors, threads, array conversion and progress: what every other layer needs."""
