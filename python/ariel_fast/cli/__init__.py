"""The ariel-fast command: one module for each subcommand."""
