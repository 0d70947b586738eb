"""Loop versioning: a second version of a kernel's loop, for descriptors that have the expected strides.

Nearly always, the elements of an assumed-shape array are contiguous, and its other strides fit 32 bits. That saves a
64-bit product for each subscript. The source holds the loop once, as a lambda, and the CUDA compiler inlines it on both
sides of the test.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from xdsl.dialects import scf
from xdsl.ir import Operation, SSAValue

from accforge.analysis.entities import iter_base_entities
from accforge.codegen.emitter import Emitter, get_expected_strides
from accforge.ir.walk import filter_ops, walk_ops

# A larger loop is not worth twice the compile time.
_MAX_LOOP_OPS = 1000


@contextmanager
def open_stride_versioning(out: Emitter, statement: Operation) -> Iterator[None]:
    """Enter around the emission of `statement`, a top-level op of a kernel, to version it on its strides."""
    boxes = _collect_indexed_boxes(statement)
    strides = dict(pair for box in boxes for pair in get_expected_strides(box.type, out, out.get_expr(box)))
    if not strides:
        yield
        return
    out.predeclare_values(statement.results)
    body = out.create_name("loop")
    with out.open_braces(f"auto {body} = [&]() ACCFORGE_INLINE", ";"):
        yield
    with out.open_braces(f"if ({' & '.join(f'({stride} == {expected})' for stride, expected in strides.items())})"):
        out.emit_line(" ".join([*(f"{stride} = {expected};" for stride, expected in strides.items()), f"{body}();"]))
    out.emit_line(f"else {body}();")


def _collect_indexed_boxes(statement: Operation) -> list[SSAValue]:
    """Return the descriptors defined outside `statement` whose strides its loops use for addressing."""
    ops = walk_ops(statement)
    if len(ops) > _MAX_LOOP_OPS or not filter_ops(ops, scf.ForOp | scf.WhileOp | scf.ParallelOp):
        return []
    loop_ops, boxes = set(ops), []
    for array in dict.fromkeys(op.operands[0] for op in ops if op.name == "fir.array_coor"):
        for box in iter_base_entities(array):
            if box.type.name != "fir.box":
                break
            owner = box.owner
            if (owner if isinstance(owner, Operation) else owner.parent_op()) not in loop_ops:
                boxes.append(box)
                break
    return boxes
