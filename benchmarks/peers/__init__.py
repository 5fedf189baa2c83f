"""The alternatives that we are timed against, at their best settings: a file an area."""
