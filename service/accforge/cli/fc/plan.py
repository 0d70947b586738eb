"""What flang's driver would run for a command line, as `flang -###` tells it."""

import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from accforge.cli.fc.errors import PROGRAM, BuildError
from accforge.fortran.flang import FLANG_MAJOR, Invocation

_CODE_ACTIONS = ("-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc")
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_COMMAND = re.compile(rf"^(?: {_QUOTED})+\n", re.MULTILINE | re.DOTALL)
_MESSAGE = re.compile(r"^\S+(: (?:error|warning|note): .*\n)", re.MULTILINE)
_VERSION = re.compile(r"flang(?:-new)? version (\d+)")


@dataclass(frozen=True)
class Step:
    """One command. That of the front end ends in `-x LANGUAGE INPUT`."""

    argv: tuple[str, ...]
    verbose: bool = False

    @property
    def is_front_end(self) -> bool:
        return self.argv[1:2] == ("-fc1",)

    @property
    def reads_fortran(self) -> bool:
        return self.is_front_end and self.argv[-2].startswith("f95")

    @property
    def is_link(self) -> bool:
        """Linkers have many names, but flang gives each an emulation."""
        return not self.is_front_end and "-m" in self.argv

    @property
    def code_action(self) -> str | None:
        return next((argument for argument in self.argv if argument in _CODE_ACTIONS), None)

    @property
    def input(self) -> str:
        return self.argv[-1]

    @property
    def output(self) -> str | None:
        return self.argv[self.argv.index("-o") + 1] if "-o" in self.argv else None

    def with_flags(self, *flags: str) -> Step:
        return replace(self, argv=(*self.argv[:-3], *flags, *self.argv[-3:]))

    def with_input(self, language: str, file: str) -> Step:
        return replace(self, argv=(*self.argv[:-2], language, file))

    def with_stdout_action(self, action: str) -> Step:
        """The same step with another action, whose result goes to standard output."""
        argv = [action if argument == self.code_action else argument for argument in self.argv]
        argv[argv.index("-o") + 1] = "-"
        return replace(self, argv=tuple(argv))

    def to_invocation(self, source: bytes) -> Invocation:
        """The front end's command without its action, output and input."""
        output_index = self.argv.index("-o")
        flags = (*self.argv[2:output_index], *self.argv[output_index + 2 : -1])
        flags = tuple(flag for flag in flags if flag != self.code_action)
        return Invocation(self.argv[0], flags, Path(self.input), source, self.verbose)

    def run(self, stdin: bytes | None = None, stdout: int | None = None, stderr: int | None = None) -> ProcessResult:
        if self.verbose:
            print("", shlex.join(self.argv), file=sys.stderr, flush=True)
        return subprocess.run(self.argv, input=stdin, stdout=stdout, stderr=stderr, check=False)

    def run_checked(self, stdin: bytes | None = None, stdout: int | None = None) -> bytes:
        return self.check_result(self.run(stdin, stdout))

    def check_result(self, process: ProcessResult) -> bytes:
        tool = Path(self.argv[0]).name
        if process.returncode < 0:
            subject = f" on {self.input}" if self.reads_fortran else ""
            raise BuildError(f"{tool} crashed{subject}: {signal.strsignal(-process.returncode)}")
        if process.returncode != 0:
            raise BuildError("" if self.is_front_end else f"{tool} failed with exit code {process.returncode}")
        return process.stdout


ProcessResult = subprocess.CompletedProcess[bytes]


@dataclass(frozen=True)
class Plan:
    flang: str
    major_version: str | None
    steps: list[Step]

    def require_supported_flang(self) -> None:
        """The IR of flang changes with each release."""
        if self.major_version != FLANG_MAJOR:
            actual_version = f"version {self.major_version}" if self.major_version else "of an unknown version"
            raise BuildError(
                f"OpenACC needs flang {FLANG_MAJOR}, but {self.flang} is {actual_version}; set ACCFORGE_FLANG"
            )


def make_plan(flang: str, arguments: Sequence[str], temporary_directory: Path, verbose: bool) -> Plan:
    """The intermediate files are in `temporary_directory`."""
    environment = os.environ | {"TMPDIR": str(temporary_directory)}
    command = [flang, "-###", *arguments]
    process = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=environment, check=False)
    text = os.fsdecode(process.stderr)
    steps = [Step(_split_quoted_command(line), verbose) for line in _COMMAND.findall(text)]
    notices = _COMMAND.sub("", text)
    messages = _MESSAGE.findall(notices)
    failed = process.returncode != 0 or any(message.startswith(": error") for message in messages)
    if steps or failed:
        show_all = verbose or (failed and not messages)
        sys.stderr.write(notices if show_all else "".join(PROGRAM + message for message in messages))
    if failed:
        raise BuildError
    version = _VERSION.search(notices)
    return Plan(flang, version[1] if version else None, steps)


def _split_quoted_command(line: str) -> tuple[str, ...]:
    return tuple(re.sub(r"(?s)\\(.)", r"\1", argument[1:-1]) for argument in re.findall(_QUOTED, line, re.DOTALL))
