"""The `insightsee` command, one module a subcommand."""
