"""The pass manager re-examines only what a pass changed.

That must hide no change, no invalid IR and no line of text.
"""

from collections.abc import Callable
from dataclasses import dataclass

import pytest
from xdsl.dialects import acc, arith, func
from xdsl.dialects.builtin import IntegerAttr, StringAttr, UnknownLoc, i32
from xdsl.ir import Block

from accforge.ir.diagnostics import CompileError
from accforge.ir.dialects.acc.op_groups import ComputeConstruct
from accforge.ir.printer import PrintOptions, PrintResult
from accforge.ir.reader import read_module
from accforge.ir.walk import find_ops, walk_ops, walk_postorder
from accforge.passes.manager.base import Pass, PassReport
from accforge.passes.manager.change_tracking import ChangeTracker
from accforge.passes.manager.module_text_cache import ModuleTextCache
from accforge.passes.manager.pipeline import PipelineStep, build_pipeline
from accforge.passes.manager.runner import run_steps
from support.tools import ROOT

EXAMPLES = ROOT / "examples"
SOURCE = """\
func.func @callee(%x: i32, %y: i32) -> i32 {
  %unused = arith.constant 7 : i32
  %sum = arith.addi %x, %y : i32
  return %sum : i32
}
func.func @caller(%x: i32) -> i32 {
  %r = call @callee(%x, %x) : (i32, i32) -> i32
  return %r : i32
}
"""


def find_constant(module):
    return find_ops(module, arith.ConstantOp)[0]


def find_addition(module):
    return find_ops(module, arith.AddiOp)[0]


def move_to_end(op):
    block = op.parent
    op.detach()
    block.insert_op_before(op, block.last_op)


EDITS = {
    "property": lambda m: find_constant(m).properties.update(value=IntegerAttr(8, i32)),
    "first attribute": lambda m: find_addition(m).attributes.update(note=StringAttr("x")),
    "new dictionary": lambda m: setattr(find_addition(m), "attributes", {"note": StringAttr("x")}),
    "operand": lambda m: find_addition(m).operands.__setitem__(1, find_constant(m).result),
    "location": lambda m: setattr(find_addition(m), "location", UnknownLoc()),
    "erased first op": lambda m: find_constant(m).parent.erase_op(find_constant(m)),
    "new op": lambda m: find_addition(m).parent.insert_op_after(find_constant(m).clone(), find_addition(m)),
    "order": lambda m: move_to_end(find_constant(m)),
    "argument": lambda m: find_addition(m).parent.insert_arg(i32, 2),
    "block": lambda m: find_addition(m).parent.parent.add_block(Block()),
    "name": lambda m: m.body.block.first_op.properties.update(sym_name=StringAttr("other")),
}


@pytest.mark.parametrize("edit", EDITS)
def test_each_kind_of_change_is_found_in_its_function_and_only_once(edit):
    module = read_module(SOURCE, "in.mlir")
    changes = ChangeTracker(module)
    assert changes.detect_changes() is None
    EDITS[edit](module)
    assert changes.detect_changes() == {module.body.block.last_op}
    assert changes.detect_changes() is None


def test_changes_to_the_module_itself():
    module = read_module(SOURCE, "in.mlir")
    changes, (callee, caller) = ChangeTracker(module), module.ops
    callee.detach()
    module.body.block.add_op(callee)
    assert changes.detect_changes() == {callee, caller}
    caller.detach()
    assert changes.detect_changes() == {callee}
    module.attributes["x.note"] = StringAttr("x")
    assert changes.detect_changes() == frozenset()


@dataclass(frozen=True)
class Edit(Pass):
    name = "edit"
    change: Callable

    def run(self, op, report):
        self.change(op)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (EDITS["name"], "'callee' does not reference a valid function"),
        (lambda m: find_ops(m, func.FuncOp)[0].detach(), "'callee' does not reference a valid function"),
        (lambda m: find_ops(m, func.FuncOp)[0].properties.update(sym_name=StringAttr("caller")), "redefinition"),
        (
            lambda m: find_ops(m, func.CallOp)[0].operands.__setitem__(0, find_addition(m).result),
            "defined outside the region",
        ),
    ],
)
def test_invalid_ir_is_caught_at_its_step_after_valid_steps(fault, message):
    finished = []
    steps = [
        PipelineStep((), Edit(change)) for change in (EDITS["property"], EDITS["location"], fault, EDITS["operand"])
    ]
    with pytest.raises(CompileError, match=message):
        run_steps(read_module(SOURCE, "in.mlir"), steps, PassReport(), finished.append)
    assert len(finished) == 2


ALIASED = "func.func @aliased() attributes {map = affine_map<(d0) -> (d0 + 1)>} {\n  return\n}\n"
NUMBERED = "%top = arith.constant 1 : i32\n"


@pytest.mark.parametrize(
    ("extra", "options", "period"),
    [
        ("", PrintOptions(), 1),
        (ALIASED, PrintOptions(), 3),
        (NUMBERED, PrintOptions(), 3),
        ("", PrintOptions(generic=True), 5),
        ("", PrintOptions(debuginfo=True), 5),
    ],
)
def test_reused_text_and_lines_are_those_of_a_fresh_print(extra, options, period):
    module = read_module(SOURCE + extra + (EXAMPLES / "bind_routine.mlir").read_text(), "in.mlir")
    text_cache, changed = ModuleTextCache(module, options, 1 << 20), []

    def compare_with_fresh_print(step):
        if step.changed:
            text_cache.invalidate(step.unchanged_ops)
            changed.append(step)
        if len(changed) % period == 0 and step.changed:
            reused, fresh = text_cache.get_print_result(), PrintResult(module, options, "\n")
            assert (reused.text, reused.get_line_locations()) == (fresh.text, fresh.get_line_locations())

    text_cache.get_print_result()
    run_steps(module, build_pipeline("acc-to-gpu"), PassReport(), compare_with_fresh_print)
    assert sum(bool(step.unchanged_ops) for step in changed) > period


def test_list_walks_follow_the_order_of_xdsl():
    module = read_module((EXAMPLES / "smooth.mlir").read_text(), "in.mlir")
    for root in (module, module.body, find_ops(module, acc.LoopOp)[0]):
        assert walk_ops(root) == list(root.walk())
        assert walk_postorder(root) == list(root.walk(region_first=True))
        assert find_ops(root, ComputeConstruct) == [op for op in root.walk() if isinstance(op, ComputeConstruct)]
