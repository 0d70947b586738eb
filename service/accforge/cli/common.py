"""What the commands share: reporting errors, showing progress and tables, and reading labels."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

import typer
from pydantic import ValidationError
lazy from rich.console import Console
lazy from rich.text import Text

from accforge.cli.transport.request import ClientError
from accforge.jobs.request import describe_validation_error

EXIT_FAILURE, EXIT_USAGE = 1, 2


def exit_with_error(message: object, status: int = EXIT_FAILURE) -> NoReturn:
    print(f"accforge: error: {message}", file=sys.stderr)
    raise typer.Exit(status)


@contextmanager
def exit_on_error() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        messages = (f"{'.'.join(map(str, x['loc']))}: {describe_validation_error(x)}" for x in error.errors())
        exit_with_error("; ".join(messages), EXIT_USAGE)
    except ClientError as error:
        exit_with_error(error)
    except UnicodeEncodeError as error:
        exit_with_error(f"{error.object[:200]!a} cannot be encoded as {error.encoding.upper()}", EXIT_USAGE)
    except MemoryError:
        exit_with_error("out of memory")
    except BrokenPipeError:
        raise  # Typer ends quietly.
    except OSError as error:
        exit_with_error(f"{error.filename}: {error.strerror}" if error.filename else error)


@contextmanager
def show_spinner(text: str) -> Iterator[None]:
    """Shown only on a terminal."""
    if not sys.stderr.isatty():
        yield
        return

    with Console(stderr=True).status(Text(text)):
        yield


def parse_labels(pairs: list[str] | None) -> dict[str, str]:
    if malformed := [pair for pair in pairs or [] if "=" not in pair]:
        exit_with_error(f"the label {malformed[0]!r} is not of the form KEY=VALUE", EXIT_USAGE)
    return dict(pair.split("=", 1) for pair in pairs or [])


def print_table(rows: Iterable[Sequence[str]]) -> None:
    """One line a row at any terminal width, so that ids can be copied and piped."""
    cells = [[escape_unprintable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths, strict=False)).rstrip())


def escape_unprintable(text: str) -> str:
    """Another client wrote this text, so its control characters must not reach the terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)
