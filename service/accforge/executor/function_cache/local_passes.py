"""The pipelines whose work on a module is the sum of their work on its top-level ops.

A pass belongs here only if all of this holds:

- What it makes of a top-level op depends on that op, the module's attributes and the symbols that the op refers to,
  and of a function among those on its signature and attributes alone. It never looks at a symbol's users.
- It leaves the top-level ops in their order, and their names, signatures and attributes as they are.
- It copies and fuses locations, only within one top-level op, and never reads what is in them.
- Its remarks come in the order of the functions.
"""

from collections.abc import Sequence

from accforge.passes.manager.pipeline import PipelineStep

# The one exception: it puts recipes at the start of the module, and finds by name those that are there already.
RECIPE_ADDING_PASS = "acc-implicit-data"
RECIPE_PREFIX = "firstprivatization_"

_LOCAL_PASSES = frozenset(
    {
        # Asks of a global whether it is constant or declared, and of a function whether it is a routine.
        RECIPE_ADDING_PASS,
        # Reads the operator of each recipe that a clause names.
        "acc-emit-remarks-private",
        # These are given one function at a time, and look up no symbol.
        "acc-emit-remarks-data",
        "acc-emit-remarks-loop",
        "acc-legalize-serial",
        "acc-loop-tiling",
        "openacc-legalize-data-values",
        # Forgets the ops of a region on leaving it, and takes a call's effects as unknown.
        "cse",
    }
)
# On a whole module, its sweeps and their limits are shared among the functions.
_LOCAL_PASS_IF_NESTED = "canonicalize"


def is_local_pipeline(steps: Sequence[PipelineStep]) -> bool:
    """A second step that adds recipes would find those of the first, which belong to other functions."""
    return sum(step.pass_.name == RECIPE_ADDING_PASS for step in steps) <= 1 and all(
        step.pass_.name in _LOCAL_PASSES or (step.pass_.name == _LOCAL_PASS_IF_NESTED and step.path == ("func.func",))
        for step in steps
    )
