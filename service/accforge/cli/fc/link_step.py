"""Objects to a program. One without OpenACC is linked as flang links it, and gets no runtime."""

import mmap
import subprocess
import sys
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path

from accforge.cli.fc.errors import BuildError
from accforge.cli.fc.gpu_arch import find_link_targets
from accforge.cli.fc.options import Options
from accforge.cli.fc.plan import Plan, Step, make_plan
lazy from accforge.cli.fc.device_link import build_device_link_arguments
lazy from accforge.cli.fc.host_ir import translate_to_build_errors

# Every symbol of the runtime starts so.
_RUNTIME_SYMBOL_PREFIX = b"accforge_"


def link_program(step: Step, plan: Plan, options: Options, temporary_directory: Path) -> None:
    arguments = list(_iter_link_arguments(options.flang_arguments, plan))
    if "-r" in step.argv:  # The result is an object, whose device code waits for the last link.
        step.run_checked()
    elif any(
        content.find(_RUNTIME_SYMBOL_PREFIX) >= 0 for content in _map_input_files(arguments)
    ) or not _try_link_without_runtime(step):
        _link_with_runtime(step, plan, arguments, options, temporary_directory)


def _link_with_runtime(
    step: Step, plan: Plan, arguments: list[str], options: Options, temporary_directory: Path
) -> None:
    if "-static" in step.argv:
        raise BuildError("an OpenACC program cannot be linked with -static, as it loads the CUDA driver when it starts")

    arguments = ["-w", *arguments]  # The first plan has given the driver's warnings.
    targets = [options.target] if options.target else find_link_targets(_map_input_files(arguments))
    with translate_to_build_errors():
        added = build_device_link_arguments([plan.flang, *arguments], targets, options.server, temporary_directory)
    link_plan = make_plan(
        plan.flang, [*arguments, *added, "-o", step.output or "a.out"], temporary_directory, verbose=False
    )
    for final in link_plan.steps:
        Step(final.argv, options.verbose).run_checked()


def _map_input_files(arguments: Sequence[str]) -> Iterator[mmap.mmap]:
    """The contents of the user's own objects and static libraries."""
    paths = [Path(argument) for argument in arguments if not argument.startswith("-")]
    for name in _get_flag_values("-l", arguments):
        candidates = (Path(directory, f"lib{name}.a") for directory in _get_flag_values("-L", arguments))
        paths += islice(filter(Path.is_file, candidates), 1)
    for path in paths:
        if path.is_file() and path.stat().st_size > 0:
            with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                yield content


def _get_flag_values(flag: str, arguments: Sequence[str]) -> list[str]:
    return [
        argument.removeprefix(flag) or next_argument
        for argument, next_argument in pairwise([*arguments, ""])
        if argument.startswith(flag)
    ]


def _try_link_without_runtime(step: Step) -> bool:
    """Only the linker knows what `-l`, a thin archive or a script brings in."""
    process = step.run(stderr=subprocess.PIPE)
    if process.returncode != 0 and _RUNTIME_SYMBOL_PREFIX in process.stderr:
        return False
    sys.stderr.buffer.write(process.stderr)
    step.check_result(process)
    return True


def _iter_link_arguments(arguments: Sequence[str], plan: Plan) -> Iterator[str]:
    """The user's arguments without the output, and with each source replaced by its object."""
    remaining = iter(arguments)
    for argument in remaining:
        if argument in ("-o", "-x", "--output"):
            next(remaining, None)
        elif argument in ("-Xlinker", "-Xflang"):
            yield from (argument, next(remaining))
        elif not argument.startswith(("-o", "-x", "--output=")) and argument != "-v":
            yield _resolve_object_file(argument, plan)


def _resolve_object_file(argument: str, plan: Plan) -> str:
    if argument == "-" or (not argument.startswith("-") and Path(argument).is_file()):
        for step in plan.steps:
            if step.output and not step.is_link and argument in step.argv[1:]:
                argument = step.output
    return argument
