import subprocess

import pytest

from accforge.ir.diagnostics import CompileError
from accforge.ir.reader import read_module
from accforge.ir.verifier import verify
from support.tools import find_llvm_tool

M = "memref<i32>"
NONE, HOST = "#acc.device_type<none>", "#acc.device_type<host>"
RANGE = "control(%i : i32) = (%n : i32) to (%n : i32) step (%n : i32)"
SEQ = f"seq = [{NONE}]"
COPYIN = f"%d = acc.copyin varPtr(%x : {M}) -> {M}"
PRIVATE = f"%p = acc.private varPtr(%x : {M}) recipe(@fresh) -> {M}"
READ = f"acc.atomic.read %y = %x : {M}, {M}, i32"
SAME = f"{{ ^bb0(%a: {M}): acc.yield %a : {M} }}"
ORIGIN = '{origin = "test"}'
INNER = f"acc.loop {RANGE} {{ acc.yield }} attributes {{{SEQ}}}"
COLLAPSE_2 = f"attributes {{{SEQ}, collapse = [2], collapseDeviceType = [{NONE}]}}"


def format_loop(clauses, attributes):
    return f"acc.loop {clauses} {RANGE} {{ acc.yield }} attributes {{{attributes}}}"


def format_atomic_update(arguments, end):
    return f"acc.atomic.update %x : {M} {{ ^bb0({arguments}): {end} }}"


def format_map_info(clauses):
    return f"%m = acc.map_info varPtr(%x : {M}) {clauses} mapFlags(to) -> {M}"


def format_program(faulty):
    """`faulty` is placed on line 3, inside a function unless it defines a symbol."""
    header = f"acc.private.recipe @fresh : {M} init {SAME}\n"
    if faulty.startswith(("acc.routine", "acc.private.recipe", "acc.firstprivate.recipe", "acc.reduction.recipe")):
        return f"{header}\n{faulty}\n"
    return f"{header}func.func @f(%x: {M}, %y: {M}, %n: i32, %v: f32, %w: index) {{\n{faulty}\nreturn\n}}\n"


AS_IN_LLVM_22 = [
    ("%b = acc.bounds stride(%n : i32)", "expected extent or upperbound."),
    ("%b = acc.bounds extent(%v : f32)", "'acc.bounds' op operand #0 must be integer or index, but got 'f32'"),
    ("acc.wait(%n, %v : i32, f32)", "operand #1 must be variadic of integer or index, but got 'f32'"),
    ("%d = acc.copyin varPtr(%n : i32) -> i32", "operand #0 must be any pointer or mappable, but got 'i32'"),
    (f"{COPYIN} {{name = 3}}", "attribute 'name' failed to satisfy constraint"),
    (f"{COPYIN} {{dataClause = #acc<data_clause acc_create>}}", "copyin operation must match its intent or specify"),
    (f"%d = acc.attach varPtr(%x : {M}) -> {M} {{dataClause = #acc<data_clause acc_copy>}}", "must match its intent"),
    (f"{COPYIN} {{modifiers = #acc<data_clause_modifier zero,always>}}", "invalid data clause modifiers: zero"),
    (f"acc.detach accPtr(%x : {M}) {{modifiers = #acc<data_clause_modifier zero>}}", "no data clause modifiers"),
    (f"{COPYIN} {{modifiers = #acc<data_clause_modifier never>}}", "expected ::mlir::acc::DataClauseModifier to be"),
    (f"%d = acc.create varPtr(%x : {M}) -> memref<f32>", "input and output types must match"),
    (f"%d = acc.create varPtr(%x : {M}) varType({M}) -> {M}", "varType must capture the element type of var"),
    (f"%p = acc.private varPtr(%x : {M}) -> {M}", "'acc.private' op recipe expected for private"),
    (f"%p = acc.reduction varPtr(%x : {M}) recipe(@fresh) -> {M}", "@fresh to point to a reduction declaration"),
    (f"{COPYIN} acc.serial private(%d : {M}) {{}}", "expected private as defining op"),
    (f"{PRIVATE} acc.parallel private(%p, %p : {M}, {M}) {{}}", "private operand appears more than once"),
    (f"{PRIVATE} acc.parallel dataOperands(%p : {M}) {{}}", "expect data entry/exit operation or acc.getdeviceptr"),
    ("acc.kernels num_gangs({%n : i32, %n : i32, %n : i32, %n : i32}) {}", "a maximum of 3 values per segment"),
    (f"acc.serial async(%n : i32) {{}} attributes {{asyncOnly = [{NONE}]}}", "asyncOnly attribute cannot appear"),
    (f"acc.serial wait([{HOST}], {{%n : i32}} [{HOST}]) {{}}", "wait attribute cannot appear with waitOperands"),
    ("acc.serial async async {}", "`async` clause can appear at most once"),
    ("acc.serial combined(kernels) {}", "expected 'loop'"),
    ("acc.kernels { acc.yield }", "'acc.yield' op expects parent op to be one of 'acc.firstprivate.recipe, acc.loop"),
    ("acc.serial { acc.wait }", "block with no terminator"),
    ("acc.parallel { acc.yield %n : i32 }", "has 1 operands, but region successor needs 0 inputs"),
    (f"{COPYIN} acc.declare dataOperands(%d : {M}) {{ acc.wait }}", "block with no terminator"),
    ("acc.data {}", "at least one operand or the default attribute must appear on the data operation"),
    ("acc.host_data {}", "at least one operand must appear on the host_data operation"),
    (f"{COPYIN} acc.host_data dataOperands(%d : {M}) {{}}", "expect data entry operation as defining op"),
    (f"{COPYIN} acc.update dataOperands(%d : {M})", "expect data entry/exit operation or acc.getdeviceptr"),
    ("acc.exit_data wait", "at least one operand must be present in dataOperands on the exit data operation"),
    (f"{COPYIN} acc.enter_data wait_devnum(%n : i32) dataOperands(%d : {M})", "wait_devnum cannot appear without"),
    ("acc.wait async(%n : i32) attributes {async}", "async attribute cannot appear with asyncOperand"),
    ("acc.declare_exit", "at least one operand must appear on the declare operation"),
    (f"acc.declare dataOperands(%x : {M}) {{}}", "expect valid declare data entry operation or acc.getdeviceptr"),
    ("acc.kernels { acc.shutdown acc.terminator }", "'acc.shutdown' op cannot be nested in a compute operation"),
    ("acc.set", "at least one default_async, device_num, or device_type operand must appear"),
    (format_loop("", ""), "at least one of auto, independent, seq must be present"),
    (format_loop("", f"{SEQ}, auto_ = [{NONE}]"), "only one of auto, independent, seq can be present at the same time"),
    (format_loop("vector(%n : i32)", SEQ), "gang, worker or vector cannot appear with seq"),
    (format_loop("", f"{SEQ}, gang = [{HOST}, {HOST}]"), "duplicate device_type `host` found in gang attribute"),
    (
        format_loop("", f"{SEQ}, collapse = [1]"),
        "collapse device_type attr must be define when collapse attr is present",
    ),
    (format_loop("", f"{SEQ}, inclusiveUpperbound = array<i1: true, true>"), "inclusiveUpperbound size is expected"),
    (format_loop("", f"{SEQ}, unstructured"), "unstructured acc.loop must not have induction variables"),
    (format_loop("gang({size=%n : i32})", SEQ), "expect at least one of num, dim or static values"),
    (format_loop("combined(data)", SEQ), "expected compute construct name"),
    (f"acc.loop {{}} attributes {{{SEQ}}}", "expected non-empty body."),
    (f"acc.loop {{ {INNER} acc.yield }} {COLLAPSE_2}", "failed to find enough loop-like operations"),
    (f"acc.loop {{ {INNER} {INNER} acc.yield }} {COLLAPSE_2}", "found sibling loops inside container-like acc.loop"),
    (f"%r = {INNER}".replace("} attr", "} (i32) attr"), "'acc.loop' op along control flow edge"),
    (f"acc.atomic.read %x = %x : {M}, {M}, i32", "read and write must not be to the same location"),
    (f"acc.atomic.write %x = %v : {M}, f32", "address must dereference to value type"),
    ("acc.atomic.write %n = %n : i32, i32", "invalid kind of type specified"),
    (
        format_atomic_update("%a: f32", "acc.yield %a : f32"),
        "whose element type is the same as that of the region argument",
    ),
    (format_atomic_update("%a: i32, %b: i32", "acc.yield %a : i32"), "the region must accept exactly one argument"),
    (format_atomic_update("%a: i32", ""), "only updated value must be returned"),
    (format_atomic_update("%a: i32", "acc.yield %v : f32"), "input and yielded value must have the same type"),
    (
        format_atomic_update("%a: i32", "acc.terminator"),
        "expects regions to end with 'acc.yield', found 'acc.terminator'",
    ),
    (f"acc.atomic.capture {{ {READ} }}", "expected three operations in atomic.capture region"),
    (f"acc.atomic.capture {{ {READ} {READ} }}", "invalid sequence of operations in the capture region"),
    (f"acc.atomic.capture {{ {READ} acc.atomic.write %y = %n : {M}, i32 }}", "must be updated in second operation"),
    ("acc.routine @r func(@f) gang(dim: 1) seq", "only one of `gang`, `worker`, `vector`, `seq` can be present"),
    (f"acc.routine @r func(@f) seq worker([{HOST}])", "at the same time for device_type `host`"),
    (f"acc.private.recipe @r : f32 init {SAME}", "expects init region first argument of the privatization type"),
    (f"acc.firstprivate.recipe @r : {M} init {SAME} copy {SAME}", "expects copy region with two arguments"),
    (f"acc.reduction.recipe @r : {M} reduction_operator <add> init {SAME} combiner {{}}", "non-empty combiner region"),
    (f"acc.reduction.recipe @r : {M} reduction_operator <sum> init {{}}", "ReductionOperator to be one of"),
]
NEWER = [
    ("acc.routine @r func(@f) bind(1)", "expected symbol reference or string attribute"),
    ("%p = acc.par_width %w", "'acc.par_width' op requires attribute 'par_dim'"),
    ("%p = acc.par_width par_dim(#acc.par_dim<gang>)", "expected one of ::mlir::gpu::Processor enum names"),
    (f"acc.compute_region launch(%a = %w) {{}} {ORIGIN}", "launch arguments must be results of acc.par_width"),
    (f"acc.compute_region {{ acc.wait(%n : i32) }} {ORIGIN}", "using value defined outside the region"),
    (f"%r = acc.compute_region -> i32 {{}} {ORIGIN}", "must yield values of its result types"),
    ("acc.predicate_region { acc.wait }", "must be nested within an acc.compute_region operation"),
    (f"%r = acc.reduction_init %x <add> : {M} {{}}", "region must yield exactly one value"),
    (f"acc.reduction_combine_region %x into %y : {M} {{ acc.yield %n : i32 }}", "acc.yield with no operands"),
    (f"acc.reduction_accumulate %n to %x <add> par_dims(#acc<par_dims[]>) : i32 -> {M}", "at least one parallel"),
    (f"acc.reduction_accumulate %v to %x <add> par_dims(#acc<par_dims[]>) : f32 -> {M}", "must match value type"),
    (f"%s = acc.gpu_shared_memory {{num_copies = 0, static_upper_bound_bytes = 4}} : () -> {M}", "must be positive"),
    (f"%s = acc.gpu_shared_memory {{num_copies = 1, static_upper_bound_bytes = 4}} : () -> {M}", "<workgroup>"),
    (f'%d = acc.create varPtr(%x : {M}) name("a") name("b") -> {M}', "`name` clause can appear at most once"),
    (format_map_info(f"varType({M}) descKind(none)"), "varType must capture the element type"),
    (format_map_info(f"desc(%y : {M}) descKind(none)"), "desc requires a descKind"),
    (
        "%b = acc.bounds extent(%n : i32) " + format_map_info("bounds(%b) descKind(memref)"),
        "bounds require descKind openacc",
    ),
    (
        "%s = arith.constant -8 : i64 " + format_map_info("size(%s : i64) descKind(none)"),
        "size must be -1, 0, or a positive",
    ),
    (format_map_info("descKind(fortran)"), "expected one of: none, cfi"),
    (format_map_info(""), "requires attribute 'descKind'"),
    ("%b = acc.bounds extent(%n : i32) sourceExtent(%v : f32)", "operand #1 must be integer or index"),
    ("%p = llvm.mlir.addressof @missing : !llvm.ptr", "must reference a global"),
]


@pytest.mark.parametrize(("faulty", "message"), AS_IN_LLVM_22 + NEWER)
def test_invalid_op_is_reported_at_its_line(faulty, message):
    with pytest.raises(CompileError) as exc_info:
        verify(read_module(format_program(faulty)))
    first = exc_info.value.diagnostics[0]
    assert message in first.message
    assert (exc_info.value.kind, first.position.line) == ("input", 3)


def test_mlir_opt_reports_same_errors():
    chunks = [format_program(faulty) for faulty, _ in AS_IN_LLVM_22]
    command = [find_llvm_tool("mlir-opt"), "--split-input-file", "--mlir-print-op-on-diagnostic=false"]
    stderr = subprocess.run(command, input="// -----\n".join(chunks), capture_output=True, text=True).stderr
    line, unmatched = 1, []
    for chunk, (faulty, message) in zip(chunks, AS_IN_LLVM_22, strict=True):
        messages = [text for text in stderr.splitlines() if text.startswith(f"<stdin>:{line + 2}:")]
        if not any(message in text for text in messages):
            unmatched.append((faulty, messages))
        line += chunk.count("\n") + 1
    assert unmatched == []
