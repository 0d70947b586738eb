"""Static metrics of a kernel's SASS, which need no GPU."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections import deque
from dataclasses import dataclass
from pathlib import Path

_LINE = re.compile(r"^(?P<label>\.L_\w+):|^\s+/\*[0-9a-f]{4,}\*/\s+(?P<guard>@\S+ )?\s*(?P<text>[^;]+);", re.M)
_LABEL = re.compile(r"\.L_\w+")


@dataclass(frozen=True)
class Instruction:
    text: str
    is_conditional: bool
    # The index of the instruction that a branch goes to.
    target: int | None

    def has_opcode(self, opcodes: str) -> bool:
        return re.match(rf"({opcodes})\b", self.text) is not None


def disassemble(cubin: bytes) -> str:
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        file.write(cubin)
        file.flush()
        return subprocess.run([_find_nvdisasm(), "-c", file.name], capture_output=True, text=True, check=True).stdout


def _find_nvdisasm() -> str:
    wheel = next(Path(sys.prefix).glob("lib/*/site-packages/nvidia/*/bin/nvdisasm"), None)
    return str(wheel or shutil.which("nvdisasm") or sys.exit("nvdisasm is missing: pip install nvidia-cuda-nvdisasm"))


def read_kernel(listing: str, symbol: str) -> list[Instruction]:
    section = listing.partition(f"\n.text.{symbol}:")[2].partition("\n.text.")[0]
    labels: dict[str, int] = {}
    lines: list[re.Match[str]] = []
    for line in _LINE.finditer(section):
        if line["label"]:
            labels[line["label"]] = len(lines)
        elif line["text"].strip() != "NOP":
            lines.append(line)

    def parse_instruction(line: re.Match[str]) -> Instruction:
        text = line["text"].strip()
        label = _LABEL.search(text) if text.startswith("BRA") else None
        is_conditional = bool(line["guard"] or (label and "," in text))
        return Instruction(text, is_conditional, labels[label[0]] if label else None)

    return list(map(parse_instruction, lines))


def count_opcodes(code: list[Instruction], opcodes: str) -> int:
    return sum(current.has_opcode(opcodes) for current in code)


def count_instructions_per_element(code: list[Instruction], marker: str) -> float:
    """The length of the inner loop over its markers, of which each element has one.

    Of an unrolled loop and its remainder, or two versions of a loop, the best counts. With no loop, all the code does.
    """
    loops = [
        range(current.target, index + 1)
        for index, current in enumerate(code)
        if current.target is not None and current.target < index
    ]
    marked_loops = [loop for loop in loops if count_opcodes(code[loop.start : loop.stop], marker)]
    inner = [a for a in marked_loops if not any(a != b and b.start in a and b.stop <= a.stop for b in marked_loops)]
    end = max(index for index, current in enumerate(code) if current.has_opcode("EXIT"))
    bodies = [code[loop.start : loop.stop] for loop in inner] or [code[: end + 1]]
    return min(len(body) / count_opcodes(body, marker) for body in bodies)


def count_instructions_to_first_element(code: list[Instruction], marker: str) -> int:
    """The fewest instructions that a thread runs up to its first marker."""
    lengths, worklist = {0: 1}, deque([0])
    while not (current := code[index := worklist.popleft()]).has_opcode(marker):
        falls_through = current.is_conditional or not current.has_opcode("BRA|EXIT|RET")
        for successor in (current.target, index + 1 if falls_through else None):
            if successor is not None and successor not in lengths:
                lengths[successor] = lengths[index] + 1
                worklist.append(successor)
    return lengths[index]
