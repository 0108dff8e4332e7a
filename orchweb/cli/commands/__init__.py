"""The subcommands. Each imports what is slow only when it runs, so that `validate` starts quickly."""
