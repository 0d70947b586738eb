"""Verifiers shared by ops with regions."""

from collections.abc import Sequence

from xdsl.ir import Attribute, Block, Operation

from accforge.ir.diagnostics import create_diagnostic, create_op_error


def verify_single_block(op: Operation, index: int, argument_types: Sequence[Attribute] | None = None) -> Block:
    """Return the single block of region `index`. Its arguments must match `argument_types`, unless that is None."""
    region = op.regions[index]
    block = region.first_block
    if block is None or block is not region.last_block:
        raise create_op_error(op, f"region #{index} failed to verify constraint: region with 1 blocks")
    if argument_types is not None and tuple(block.arg_types) != tuple(argument_types):
        expected = f"arguments of type ({', '.join(map(str, argument_types))})" if argument_types else "no arguments"
        raise create_op_error(op, f"region #{index} should have {expected}")
    return block


def verify_terminator(op: Operation, index: int, terminator: type[Operation]) -> Operation:
    last = op.regions[index].block.last_op
    if not isinstance(last, terminator):
        note = create_diagnostic(
            op, "note", f"in custom textual format, the absence of terminator implies '{terminator.name}'"
        )
        raise create_op_error(
            op, f"expects regions to end with '{terminator.name}', found '{last and last.name}'", note
        )
    return last


def verify_control_flow_edge(
    op: Operation, region: int | None, actual: Sequence[Attribute], expected: Sequence[Attribute]
) -> None:
    """Verify the types on the edge from `region`, or from the parent op for None, against the successor's inputs."""
    if tuple(actual) == tuple(expected):
        return
    edge = f"along control flow edge from {'parent' if region is None else f'Region #{region}'}"
    if len(actual) != len(expected):
        raise create_op_error(
            op,
            f"{edge}: region branch point has {len(actual)} operands, but region successor needs "
            f"{len(expected)} inputs",
        )
    index = next(index for index, type_ in enumerate(actual) if type_ != expected[index])
    types = (
        f"successor operand type #{index} '{actual[index]}' should match successor input type #{index} "
        f"'{expected[index]}'"
    )
    raise create_op_error(op, f"{edge}: {types}")
