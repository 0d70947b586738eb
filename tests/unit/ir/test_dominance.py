import random

import pytest

from accforge.ir.dominance import DominanceInfo
from accforge.ir.reader import read_module


def find_reachable_blocks(entry, avoiding):
    visited, worklist = set(), [entry]
    while worklist:
        if (block := worklist.pop()) is not avoiding and block not in visited:
            visited.add(block)
            worklist += block.last_op.successors
    return visited


@pytest.mark.parametrize("seed", range(30))
def test_a_block_dominates_those_that_cannot_be_reached_without_it(seed):
    rng = random.Random(seed)
    body = "".join(f"^b{n}: cf.cond_br %c, ^b{rng.randrange(9)}, ^b{rng.randrange(9)}\n" for n in range(9))
    (function,) = read_module(f"func.func @f(%c: i1) {{ cf.br ^b0\n{body} }}").ops
    blocks, dominance = list(function.body.blocks), DominanceInfo()
    for a in blocks:
        assert {b for b in blocks if not dominance.block_dominates(a, b)} == find_reachable_blocks(
            blocks[0], avoiding=a
        )


def test_ops_and_values_across_regions():
    source = "func.func @f() { %0 = ub.poison : i1  %1 = scf.execute_region -> i1 { scf.yield %0 : i1 }  return }"
    _, _, first, region, inner, last = read_module(source).walk()
    dominance = DominanceInfo()
    assert dominance.properly_dominates(first, inner)
    assert dominance.properly_dominates(region, inner)
    assert not dominance.properly_dominates(inner, last)
    assert not dominance.properly_dominates(first, first)
    assert not dominance.value_dominates(region.results[0], inner)
    assert dominance.value_dominates(region.results[0], last)
