"""Atomic accesses on a device: one instruction where CUDA has it, else a compare-and-swap loop.

Host code has one thread, so its accesses are non-atomic.
"""

from xdsl.dialects import acc, builtin, memref
from xdsl.dialects.builtin import IndexType
from xdsl.ir import Attribute, Operation, Region, SSAValue

from accforge.codegen.dialects.arith import BINARY_FORMATTERS
from accforge.codegen.dialects.memref_types import format_element_address
from accforge.codegen.emitter import DEVICE_OPS, HOST_OPS, Emitter, format_converted_value
from accforge.ir.dialects.acc.data import get_default_var_type

# By `arith` op: the helper, and whether the instruction works on signed values.
_INTEGER_INSTRUCTIONS = {
    "addi": ("add", False),
    "subi": ("sub", False),
    "andi": ("and", False),
    "ori": ("or", False),
    "xori": ("xor", False),
    "minsi": ("min", True),
    "maxsi": ("max", True),
    "minui": ("min", False),
    "maxui": ("max", False),
}
_INTEGER_BITS: dict[Attribute, int] = {builtin.i32: 32, builtin.i64: 64, IndexType(): 64}

# MLIR 22's numbers for `memref.atomic_rmw`, each as the `arith` op that it applies.
_RMW_KINDS = """addf addi andi assign maximumf maxnumf maxsi maxui minimumf minnumf minsi minui mulf muli ori
xori""".split()  # noqa: SIM905


def _has_atomic_instruction(name: str, type_: Attribute) -> bool:
    if name in ("addf", "subf"):
        return type_ in (builtin.f32, builtin.f64)
    return name in _INTEGER_INSTRUCTIONS and type_ in _INTEGER_BITS


def _format_atomic_call(out: Emitter, name: str, address: str, operand: SSAValue) -> str:
    """Return a call that applies the `arith` op `name` with one atomic instruction and yields the old value."""
    type_ = operand.type
    if name in ("addf", "subf"):
        helper = "af_atomic_sum_f32" if type_ == builtin.f32 else "af_atomic_add"
        return f"{helper}({address}, {'-' if name == 'subf' else ''}{out.get_expr(operand)})"
    helper, is_signed = _INTEGER_INSTRUCTIONS[name]
    word_type = f"{'i' if is_signed else 'u'}{_INTEGER_BITS[type_]}"
    return f"{out.get_type(type_)}(af_atomic_{helper}(({word_type} *){address}, {word_type}({out.get_expr(operand)})))"


def _match_combining_op(region: Region) -> tuple[Operation, SSAValue] | None:
    """Match a region that ends by combining its argument with an independent value. Return that op and that value."""
    old, terminator = region.block.args[0], region.block.last_op
    last_op = terminator and terminator.prev_op
    if terminator is None or last_op is None or not last_op.name.startswith("arith.") or len(last_op.operands) != 2:
        return None
    if tuple(terminator.operands) != last_op.results or not old.has_one_use():
        return None
    lhs, rhs = last_op.operands
    if lhs is old or (rhs is old and not last_op.name.startswith("arith.sub")):
        return last_op, rhs if lhs is old else lhs
    return None


def _emit_update_region(out: Emitter, address: str, region: Region) -> tuple[str, str]:
    """Emit an atomic application of `region` to `address`. Return the expressions of the old and the new value."""
    old = region.block.args[0]
    type_ = out.get_type(old.type)
    combining_op, operand = _match_combining_op(region) or (None, None)
    name = "" if combining_op is None else combining_op.name.removeprefix("arith.")
    if operand is not None and _has_atomic_instruction(name, old.type):
        for op in list(region.block.ops)[:-2]:
            out.emit_op(op)
        old_value = out.emit_temporary(type_, _format_atomic_call(out, name, address, operand))
        return old_value, BINARY_FORMATTERS[name](old.type, old_value, out.get_expr(operand))
    old_value, new_value = out.create_name("old"), out.create_name("new")
    out.emit_line(f"{type_} {new_value};")
    with out.open_braces(f"{type_} {old_value} = af_atomic_update({address}, [&]({out.declare_parameter(old)})", ");"):
        out.emit_region(
            region, lambda terminator: out.emit_line(f"return {new_value} = {out.get_expr(terminator.operands[0])};")
        )
    return old_value, new_value


@DEVICE_OPS.register("memref.atomic_rmw")
def _emit_atomic_rmw(out: Emitter, op: memref.AtomicRMWOp) -> None:
    name, type_ = _RMW_KINDS[op.kind.value.data], op.value.type
    address, value = format_element_address(out, op.memref, op.indices), out.get_expr(op.value)
    if name == "assign":
        call = f"af_atomic_exchange({address}, {value})"
    elif _has_atomic_instruction(name, type_):
        call = _format_atomic_call(out, name, address, op.value)
    else:
        combine = (
            f"[&]({out.get_type(type_)} old) -> {out.get_type(type_)} "
            f"{{ return {BINARY_FORMATTERS[name](type_, 'old', value)}; }}"
        )
        call = f"af_atomic_update({address}, {combine})"
    out.define_value(op.results[0], call)


@DEVICE_OPS.register("memref.generic_atomic_rmw")
def _emit_generic_atomic_rmw(out: Emitter, op: Operation) -> None:
    old_value, _ = _emit_update_region(out, format_element_address(out, op.operands[0], op.operands[1:]), op.regions[0])
    out.define_value(op.results[0], old_value)


@HOST_OPS.register("memref.atomic_rmw")
def _emit_host_rmw(out: Emitter, op: memref.AtomicRMWOp) -> None:
    name, type_ = _RMW_KINDS[op.kind.value.data], op.value.type
    element, value = f"*{format_element_address(out, op.memref, op.indices)}", out.get_expr(op.value)
    old = out.emit_temporary(out.get_type(type_), element)
    out.emit_line(f"{element} = {value if name == 'assign' else BINARY_FORMATTERS[name](type_, old, value)};")
    out.define_value(op.results[0], old)


@HOST_OPS.register("memref.generic_atomic_rmw")
def _emit_host_generic_rmw(out: Emitter, op: Operation) -> None:
    element, old = f"*{format_element_address(out, op.operands[0], op.operands[1:])}", op.regions[0].block.args[0]
    out.define_value(old, element)
    out.emit_region(
        op.regions[0], lambda terminator: out.emit_line(f"{element} = {out.get_expr(terminator.operands[0])};")
    )
    out.define_value(op.results[0], out.get_expr(old))


# The `if` clause of an `acc.atomic` only permits a non-atomic access, so these ops are always atomic.


def _emit_captured_store(out: Emitter, read: acc.AtomicReadOp, value: str) -> None:
    if out.get_type(read.x.type) != out.get_type(read.v.type):
        source, target = get_default_var_type(read.x.type), get_default_var_type(read.v.type)
        temporary = out.emit_temporary(out.get_type(source), value)
        converted = format_converted_value(read.v.type, out, temporary, source, target)
        if converted is None:
            raise out.create_unsupported_error(
                f"an atomic read from '{read.x.type}' into '{read.v.type}' is not supported"
            )
        value = converted
    out.emit_line(f"*{format_element_address(out, read.v)} = {value};")


def _format_exchange(out: Emitter, write: acc.AtomicWriteOp) -> str:
    return f"af_atomic_exchange({format_element_address(out, write.x)}, {out.get_expr(write.expr)})"


@DEVICE_OPS.register("acc.atomic.read")
def _emit_atomic_read(out: Emitter, op: acc.AtomicReadOp) -> None:
    _emit_captured_store(out, op, f"af_atomic_load({format_element_address(out, op.x)})")


@DEVICE_OPS.register("acc.atomic.write")
def _emit_atomic_write(out: Emitter, op: acc.AtomicWriteOp) -> None:
    out.emit_line(f"{_format_exchange(out, op)};")


@DEVICE_OPS.register("acc.atomic.update")
def _emit_atomic_update(out: Emitter, op: acc.AtomicUpdateOp) -> None:
    _emit_update_region(out, format_element_address(out, op.x), op.regions[0])


@DEVICE_OPS.register("acc.atomic.capture")
def _emit_atomic_capture(out: Emitter, op: acc.AtomicCaptureOp) -> None:
    match list(op.regions[0].block.ops)[:2]:
        case [acc.AtomicReadOp() as read, acc.AtomicWriteOp() as write]:
            value = out.emit_temporary("auto", _format_exchange(out, write))
        case [acc.AtomicReadOp() as read, acc.AtomicUpdateOp() as update]:
            value, _ = _emit_update_region(out, format_element_address(out, update.x), update.regions[0])
        case [acc.AtomicUpdateOp() as update, acc.AtomicReadOp() as read]:
            _, value = _emit_update_region(out, format_element_address(out, update.x), update.regions[0])
        case _:
            raise out.create_unsupported_error("an atomic capture must contain a read and either an update or a write")
    _emit_captured_store(out, read, value)
