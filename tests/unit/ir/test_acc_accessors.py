from pathlib import Path

import pytest
from xdsl.dialects import acc, arith
from xdsl.dialects.acc import DataClause, DeviceType, LoopParMode, ParLevel

from accforge.ir.builder import Builder
from accforge.ir.dialects.acc import ComputeRegionOp, clauses, data, loops, routines
from accforge.ir.dialects.acc.device_types import NUM_GANGS, NUM_WORKERS
from accforge.ir.dialects.acc.segments import extend_segment, get_segment
from accforge.ir.interfaces import memory
from accforge.ir.printer import print_module
from accforge.ir.reader import read_module
from accforge.ir.verifier import verify

NVIDIA, HOST, RADEON = DeviceType.NVIDIA, DeviceType.HOST, DeviceType.RADEON


def load_module(name):
    return read_module((Path(__file__).with_name("acc_inputs") / name).read_text())


def find_first_op(module, op_class):
    return next(op for op in module.walk() if isinstance(op, op_class))


def verify_and_print(module):
    verify(module)
    return print_module(module)


@pytest.fixture
def module():
    return load_module("constructs.mlir")


def test_a_clause_comes_from_the_device_type_then_star_then_none(module):
    parallel = find_first_op(module, acc.ParallelOp)
    _, n, m, _ = parallel.parent.args
    assert (NUM_WORKERS.get_values(parallel, NVIDIA), NUM_WORKERS.get_values(parallel, HOST)) == ((m,), (n,))
    assert (clauses.get_num_gangs(parallel), clauses.get_num_gangs(parallel, NVIDIA)) == ((n, m), (n,))
    assert clauses.get_async_clause(parallel, NVIDIA) == clauses.AsyncClause(None)
    assert clauses.get_num_gangs(find_first_op(module, acc.SerialOp)) == ()


def test_wait_and_async_follow_the_device_type(module):
    kernels = find_first_op(module, acc.KernelsOp)
    _, n, m, _ = kernels.parent.args
    waits = [clauses.get_wait_clause(kernels, device) for device in (HOST, NVIDIA, RADEON)]
    assert waits == [clauses.WaitClause((m,), n), clauses.WaitClause((n,)), clauses.WaitClause(())]
    assert (clauses.get_async_clause(kernels, HOST), clauses.get_async_clause(kernels, NVIDIA)) == (
        clauses.AsyncClause(n),
        None,
    )

    environment = Builder.before(kernels).insert(clauses.create_kernel_environment(kernels, HOST))
    assert clauses.get_wait_clause(environment) == waits[0]
    assert "environment async(%arg1 : i32) wait_devnum(%arg1 : i32) wait(%arg2 : index)" in verify_and_print(module)


def test_setters_preserve_other_operand_groups(module):
    parallel = find_first_op(module, acc.ParallelOp)
    x, _, m, _ = parallel.parent.args
    private = get_segment(parallel, "private_operands")
    entry = Builder.before(parallel).insert(
        data.create_data_entry(acc.CopyinOp, x, clause=DataClause.ACC_COPY, name="x")
    )
    Builder.after(parallel).insert(data.create_data_exit(acc.CopyoutOp, entry))
    extend_segment(parallel, "data_clause_operands", [entry.acc_var])
    NUM_GANGS.set_values(parallel, [m])
    text = verify_and_print(module)
    assert "num_gangs({%arg1 : i32} [#acc.device_type<star>], {%arg2 : index})" in text
    assert 'to varPtr(%arg0 : memref<f32>) {dataClause = #acc<data_clause acc_copy>, name = "x"}' in text
    assert (get_segment(parallel, "private_operands"), data.get_data_operands(parallel)[-1]) == (private, entry.acc_var)


def test_loop_levels_and_modes(module):
    loop = find_first_op(module, acc.LoopOp)
    _, n, m, _ = loop.parent.args
    assert loops.get_loop_levels(loop) == loops.ParallelismLevels(worker=True, vector=True, vector_length=n)
    assert loops.get_loop_levels(loop, NVIDIA) == loops.ParallelismLevels(
        gang=True, gang_num=m, gang_dim=n, gang_static=n
    )
    assert not loops.get_loop_levels(loop, RADEON)
    assert [loops.get_loop_mode(loop, device) for device in (NVIDIA, RADEON)] == [
        LoopParMode.INDEPENDENT,
        LoopParMode.SEQ,
    ]
    assert (loops.get_collapse_count(loop, NVIDIA), loops.get_inclusive_upper_bounds(loop)) == (2, (True, False))

    levels = loops.ParallelismLevels(gang=True, gang_dim=m, vector=True)
    loops.set_loop_levels(loop, levels)
    loops.set_loop_mode(loop, LoopParMode.AUTO)
    verify(module)
    assert (loops.get_loop_levels(loop), loops.get_loop_mode(loop, RADEON)) == (levels, LoopParMode.AUTO)
    assert loops.get_loop_levels(loop, NVIDIA).gang_num is m


def test_routine_level_and_bind(module):
    by_name = {op.sym_name.data: op for op in module.ops if isinstance(op, acc.RoutineOp)}
    levels = [
        routines.get_routine_level(by_name["mixed"], device) for device in (NVIDIA, HOST, RADEON, DeviceType.NONE)
    ]
    assert levels == [ParLevel.GANG_DIM3, ParLevel.VECTOR, ParLevel.GANG_DIM1, ParLevel.SEQ]
    assert routines.get_bind_names(by_name["bound"])[HOST].data == "by_text"
    assert routines.get_bind_names(by_name["bound"])[DeviceType.NONE].string_value() == "work"
    assert routines.get_bind_names(by_name["plain"]) == {}


def test_a_hoisted_value_is_wired_through_ins():
    module = load_module("codegen.mlir")
    region = find_first_op(module, ComputeRegionOp)
    constant = Builder.at_start(region.body, region.location).emit_constant(4)
    user = Builder.after(constant.owner).insert(arith.AddiOp(constant, constant))
    assert region.wire_hoisted_value_through_ins(constant) is None
    assert region.wire_hoisted_value_through_ins(region.body.args[0]) is None

    constant.owner.detach()
    Builder.before(region).insert(constant.owner)
    argument = region.wire_hoisted_value_through_ins(constant)
    assert (tuple(user.operands), region.get_operand(argument)) == ((argument, argument), constant)
    assert region.wire_hoisted_value_through_ins(constant) is None

    verify(module)
    assert region.get_block_argument(constant) is argument


def test_only_a_mapping_derives_from_its_variable(module):
    copyin, private, update = (
        find_first_op(module, kind) for kind in (acc.CopyinOp, acc.PrivateOp, acc.AtomicUpdateOp)
    )
    assert memory.get_address_derivation(copyin) == memory.AddressDerivation(copyin.var, is_complete_view=True)
    assert memory.get_address_derivation(private) is None
    assert memory.get_memory_effects(update) == memory.MemoryEffects(reads=(update.x,), writes=(update.x,))
    assert memory.get_memory_effects(find_first_op(module, acc.WaitOp)) is None
