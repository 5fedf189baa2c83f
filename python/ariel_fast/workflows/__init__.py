"""One function for each command: paths in, results out."""
