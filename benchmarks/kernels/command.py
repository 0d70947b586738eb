"""What the two commands share."""

import argparse
from collections.abc import Iterable, Sequence

from .sources import KERNELS


def add_kernel_names(parser: argparse.ArgumentParser) -> None:
    def parse_kernel_name(name: str) -> str:
        if name not in KERNELS:
            raise argparse.ArgumentTypeError(f"there is no kernel '{name}'")
        return name

    text = f"of {', '.join(KERNELS)}; by default all"
    parser.add_argument("names", nargs="*", type=parse_kernel_name, default=list(KERNELS), metavar="KERNEL", help=text)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """As Markdown, each row as soon as it is measured."""
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
