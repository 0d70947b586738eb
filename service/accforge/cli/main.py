"""The `accforge` command."""

from typing import Annotated

import typer

from accforge import __version__
from accforge.cli.commands import jobs, keys
from accforge.cli.commands.compile import compile_file
from accforge.cli.commands.doctor.command import run_doctor
from accforge.cli.commands.lower import lower_to_mlir
from accforge.cli.commands.migrate import migrate_store
from accforge.cli.commands.run import run_file
from accforge.cli.commands.serve import serve_api
from accforge.cli.commands.worker import run_worker

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command("serve")(serve_api)
app.command("worker")(run_worker)
app.command("compile", no_args_is_help=True)(compile_file)
app.command("run", no_args_is_help=True)(run_file)
app.command("lower", no_args_is_help=True)(lower_to_mlir)
app.command("migrate")(migrate_store)
app.command("doctor")(run_doctor)
app.add_typer(jobs.app, name="jobs")
app.add_typer(keys.app, name="keys")


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"accforge {__version__}")
        raise typer.Exit


@app.callback()
def main(
    _version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """An OpenACC compiler as a service."""
