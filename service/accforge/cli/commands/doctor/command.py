"""The command's flags and its exit status."""

from typing import Annotated

from typer import Exit, Option

from accforge.cli.commands.store_options import DatabaseUrl, DataDir, load_settings
from accforge.cli.common import EXIT_FAILURE, EXIT_USAGE, exit_with_error
lazy from accforge.cli.commands.doctor.checks import build_checks, format_report, run_checks


def run_doctor(
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    require: Annotated[
        list[str] | None, Option(metavar="CHECK", help="Fail without this optional part too, such as flang or gpu.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Say what is installed, what is missing and how to get it. Changes nothing. Fails if a required part does."""

    checks = build_checks(load_settings(data_dir, database_url))
    names = [check.name for check in checks]
    if unknown := [name for name in require or [] if name not in names]:
        exit_with_error(f"there is no check {unknown[0]!r}; the checks are {', '.join(names)}", EXIT_USAGE)
    report = run_checks(checks, require or [])
    print(report.model_dump_json(indent=2) if as_json else format_report(report))
    if not report.ok:
        raise Exit(EXIT_FAILURE)
