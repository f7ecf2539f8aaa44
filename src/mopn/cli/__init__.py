"""The `mopn` command: one thin module a subcommand."""
