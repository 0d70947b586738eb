"""Typer commands whose options are fields of `Settings`."""

from collections.abc import Callable, Mapping
from inspect import Parameter, Signature
from typing import Any

from accforge.cli.common import exit_on_error, exit_with_error
lazy from accforge.config.settings import Settings
lazy from accforge.store.database import StoreError


def build_settings(flags: Mapping[str, Any]) -> Settings:
    """A flag whose value is None falls back to its environment variable or default."""

    with exit_on_error():
        return Settings(**{name: value for name, value in flags.items() if value is not None})


def add_settings_options(**options: object) -> Callable[[Callable[[Settings], None]], Callable[..., None]]:
    """Turn a function of `Settings` into a command. `options` maps field names to annotations, in `--help` order."""

    def create_command(function: Callable[[Settings], None]) -> Callable[..., None]:
        def run_command(**flags: Any) -> None:

            try:
                function(build_settings(flags))
            except StoreError as error:
                exit_with_error(error)

        run_command.__name__, run_command.__doc__ = function.__name__, function.__doc__
        run_command.__annotations__ = options
        run_command.__signature__ = Signature(  # type: ignore[attr-defined]
            [Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=hint) for name, hint in options.items()]
        )
        return run_command

    return create_command
