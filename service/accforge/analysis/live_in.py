"""The values that a region takes from outside, and their uses within it."""

from itertools import chain

from xdsl.ir import Region, SSAValue, Use

from accforge.ir.walk import walk_ops


def collect_live_in_uses(region: Region) -> dict[SSAValue, list[Use[SSAValue]]]:
    """Each value that is defined outside `region` with its uses inside. Both are in program order."""
    ops = walk_ops(region)
    regions = [region, *(nested for op in ops if op.regions for nested in op.regions)]
    # By `id`, because xDSL hashes a value in Python.
    defined_ids = {
        id(argument) for nested_region in regions for block in nested_region.blocks for argument in block.args
    }
    defined_ids.update(map(id, chain.from_iterable(op.results for op in ops)))
    uses_by_value: dict[SSAValue, list[Use[SSAValue]]] = {}
    for op in ops:
        if not defined_ids.issuperset(map(id, op._operands)):
            for use, operand in zip(op.operand_uses, op._operands, strict=True):
                if id(operand) not in defined_ids:
                    uses_by_value.setdefault(operand, []).append(use)
    return uses_by_value


def collect_live_in_values(region: Region) -> list[SSAValue]:
    """The values that are defined outside `region` and used in it, in order of first use."""
    return list(collect_live_in_uses(region))
