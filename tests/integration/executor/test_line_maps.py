"""Follow a line from the input to each text that a job makes."""

import re

import pytest

from accforge.executor.job import execute_job
from accforge.history.code_line_maps import build_cuda_line_map, build_ptx_line_map
from accforge.jobs.line_maps import read_ir_line_map
from accforge.jobs.request import JobRequest
from accforge.jobs.result import JobResult
from support.jobs import COMPILERS

# Each `arith.constant N : i32` stands on line N.
NUMBERED = """\
#shift = affine_map<(d0) -> (d0 + 1)>
func.func @first(%c: i1, %m: memref<4xf32, #shift>) {
  %a = arith.constant 3 : i32
  // A comment.
  scf.if %c {
    %b = arith.constant 6 : i32
  } else {
    %d = arith.constant 8 : i32
  }
  cf.br ^next
^next:
  %e = arith.constant 12 : i32
  return
}
// -----
func.func @broken() { return %missing : i32 }
// -----
func.func @last() {
  acc.serial {
    %f = arith.constant 20 : i32
    acc.yield
  }
  return
}
"""

LOCATED = """\
#before = loc("a.f90":1:1)
func.func @f(%x: i32) {
  %0 = arith.addi %x, %x : i32 loc(#before)
  %1 = arith.subi %x, %x : i32 loc(#after)
  %2 = arith.muli %x, %x : i32 loc(fused<"why">["a.f90":3:1, "b.f90":4:1, "a.f90":3:9])
  %3 = arith.andi %x, %x : i32 loc(callsite("b.f90":5:1 at #before))
  %4 = arith.ori %x, %x : i32 loc("name"("a.f90":6:1 to 7:2))
  %5 = arith.xori %x, %x : i32 loc(unknown)
  %6 = arith.divsi
         %x, %x : i32
  %7 = arith.remsi %x, %x : i32 loc("a.f90":8:1) return loc("a.f90":9:1)
}
#after = loc("a.f90":2:1)
"""

KERNEL = """\
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @scale(%a: f32, %x: memref<64xf32>) kernel {
      %i = gpu.thread_id x
      %old = memref.load %x[%i] : memref<64xf32>
      %new = arith.mulf %a, %old : f32
      memref.store %new, %x[%i] : memref<64xf32>
      gpu.return
    }
  }
}
"""


def get_origins(line_map, text, word):
    """The origins of the one line that holds `word`."""
    [number] = [number for number, line in enumerate(text.split("\n"), 1) if word in line]
    return {(line_map.files[file], source_line) for line, file, source_line in line_map.lines if line == number}


def collect_mapped_texts(source, result):
    digests = {"parsed": result.parsed, "output": result.output, **dict(enumerate(result.step_ir))}
    texts = {"source": source} | {name: result.read_blob(digest).decode() for name, digest in digests.items()}
    return {name: (read_ir_line_map(result, name, result.read_blob), text) for name, text in texts.items()}


@pytest.mark.parametrize(
    "flags",
    ["", "print_generic", "local_scope", "print_debuginfo", "print_debuginfo pretty_debuginfo local_scope"],
)
def test_every_text_of_split_input_maps_to_source_line(flags):
    options = dict.fromkeys(["split_input_file", *flags.split()], True)
    result = execute_job(
        JobRequest(source=NUMBERED, pipeline="acc-legalize-serial,acc-legalize-serial", options=options)
    )
    assert [step.part for step in result.steps] == [0, 0, 2, 2]
    constant_lines = {}
    for name, (line_map, text) in collect_mapped_texts(NUMBERED, result).items():
        constant_lines[name] = [int(number) for number in re.findall(r" (\d+) : i32", text) if number != "1"]
        for number in constant_lines[name]:
            assert get_origins(line_map, text, f" {number} : i32") == {("input.mlir", number)}, name
        assert line_map.lines == sorted(line_map.lines)
    first, whole = [3, 6, 8, 12], [3, 6, 8, 12, 20]
    assert constant_lines == {"source": whole, "parsed": whole, "output": whole, 0: first, 1: first, 2: [20], 3: [20]}


def test_the_edges_of_a_region_belong_to_its_op_and_other_lines_to_none():
    result = execute_job(JobRequest(source=NUMBERED, pipeline="", options={"split_input_file": True}))
    for line_map, text in collect_mapped_texts(NUMBERED, result).values():
        assert get_origins(line_map, text, "} else {") == {("input.mlir", 5)}
        assert get_origins(line_map, text, "= affine_map") == set()
    assert get_origins(read_ir_line_map(result, "source", result.read_blob), NUMBERED, "A comment") == set()


def test_every_kind_of_location_gives_all_its_lines():
    expected = {
        "addi": {("a.f90", 1)},
        "subi": {("a.f90", 2)},
        "muli": {("a.f90", 3), ("b.f90", 4)},
        "andi": {("b.f90", 5), ("a.f90", 1)},
        ".ori": {("a.f90", 6)},
        "xori": set(),
        "divsi": {("input.mlir", 9)},
    }
    texts = collect_mapped_texts(LOCATED, execute_job(JobRequest(source=LOCATED, pipeline="acc-legalize-serial")))
    for line_map, text in texts.values():
        assert {word: get_origins(line_map, text, word) for word in expected} == expected
    assert get_origins(*texts["source"], "   %x, %x") == {("input.mlir", 9)}
    assert get_origins(*texts["source"], "remsi") == {("a.f90", 8), ("a.f90", 9)}
    assert get_origins(*texts["output"], "remsi") == {("a.f90", 8)}


def test_a_line_has_at_most_32_origins():
    parts = ", ".join(f'"a.f90":{line}:1' for line in range(1, 100))
    result = execute_job(JobRequest(source=f"module {{}} loc(fused[{parts}])", pipeline=""))
    assert read_ir_line_map(result, "source", result.read_blob).lines == [(1, 0, line) for line in range(1, 33)]


def test_a_result_from_before_line_maps_has_empty_ones():
    old = JobResult.model_validate_json('{"output": "digest", "step_ir": ["digest"]}')
    assert read_ir_line_map(old, 0, old.read_blob).lines == []


def compile_with_line_maps(source, filename, compiler="nvrtc"):
    request = JobRequest(
        source=source, filename=filename, pipeline="", targets=["sm_90"], options={"compiler": compiler}
    )
    result = execute_job(request)
    cuda, ptx = (result.read_blob(result.kernels[0].artifacts[kind]).decode() for kind in ("cuda", "ptx"))
    files = read_ir_line_map(result, "output", result.read_blob).files
    return (build_cuda_line_map(cuda, files), cuda), (build_ptx_line_map(ptx, cuda, files), ptx)


def check_code(filename, compiler):
    cuda, ptx = compile_with_line_maps(KERNEL, filename, compiler)
    assert cuda[0].files == ptx[0].files == [filename]
    assert get_origins(*cuda, "= af_product(") == {(filename, 6)}
    assert get_origins(*cuda, "using f32") == set()
    # The product is inlined from a helper that has no line of the user's.
    for word, line in {"ld.global": 5, "mul.rn.f32": 6, "st.global": 7}.items():
        assert get_origins(*ptx, word) == {(filename, line)}
    assert max(source_line for _, _, source_line in cuda[0].lines + ptx[0].lines) <= 8


@pytest.mark.parametrize("filename", ["a.mlir", "/src/a.mlir", '<script>"é" 100%.mlir', "long/" * 60 + "a.mlir"])
def test_code_names_the_file_as_the_job_does(filename):
    check_code(filename, "nvrtc")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_ptx_of_each_compiler_maps_to_relative_file(compiler):
    check_code("../src/./a.mlir", compiler)


def test_code_without_location_has_no_origin():
    nowhere = "    gpu.func @nowhere() kernel { gpu.return loc(unknown) } loc(unknown)\n  }\n} loc(unknown)\n"
    cuda, _ = compile_with_line_maps(KERNEL.removesuffix("  }\n}\n") + nowhere, "a.mlir")
    assert get_origins(*cuda, "k_nowhere") == set()
