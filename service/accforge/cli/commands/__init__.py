"""The subcommands of `accforge`."""
