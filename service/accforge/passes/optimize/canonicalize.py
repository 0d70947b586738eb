"""Simplify the IR with local rules until none applies.

    %c2 = arith.constant 2 : i32
    %c3 = arith.constant 3 : i32
    %less = arith.cmpi slt, %c2, %c3 : i32
    scf.if %less { use(%c2) }

becomes

    %c2 = arith.constant 2 : i32
    use(%c2)

- Everywhere: unused ops without effects, unreachable blocks and unused block arguments are erased. Equal constants
become
  one, at the start of the nearest region that is isolated from above.
- acc: a constant `if` on `enter data`, `exit data`, `update` and `host_data`; an atomic update that changes nothing or
  ignores the old value; an empty `acc.kernel_environment` and its repeated operands; repeated and unused `ins`.
- arith, math, complex, affine.apply: scalar constants, identities, chains of constants and of casts. What is
  undefined, like a division by zero, stays. So do vectors, and floats other than f16, bf16, f32 and f64.
- scf: constant conditions, loops of no or one iteration, unused and unchanged results, `scf.if` that only selects,
  nested and adjacent `scf.if`, nested `scf.parallel`. A loop that is mapped to GPU dimensions keeps its shape.
- cf: constant conditions, blocks that only branch, blocks with one predecessor.
- memref: casts, `dim` and `rank`, constant sizes and offsets, whole subviews, memory that is never read.
- gpu: ids in a dimension of width 1, and repeated barriers. func: an indirect call to a known function.
- FIR: conversions that change nothing or cancel, chains of widenings, a constant as an index, a fresh box's address.
"""

from dataclasses import dataclass
from typing import Literal

from xdsl.ir import Operation

from accforge.ir.diagnostics import create_input_error
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.optimize.patterns.driver import GreedyRewriteDriver, get_pattern_labels


@dataclass(frozen=True)
class Canonicalize(Pass):
    """Fold constants, apply identities and remove dead code."""

    name = "canonicalize"
    anchor = None

    top_down: bool = define_option(True, "Visit ops in program order at first, not in reverse.")
    region_simplify: Literal["disabled", "normal", "aggressive"] = define_option(
        "normal", "Whether to drop unused block arguments, and with `aggressive` also to merge equal blocks."
    )
    max_iterations: int = define_option(10, "The maximum number of sweeps over the IR, or -1 for no limit.")
    max_num_rewrites: int = define_option(
        -1, "The maximum number of pattern rewrites in one sweep, or -1 for no limit."
    )
    test_convergence: bool = define_option(False, "Fail if the last sweep still changed something.")
    disable_patterns: tuple[str, ...] = define_option((), "The labels of patterns to leave out. Folds always apply.")
    enable_patterns: tuple[str, ...] = define_option((), "If given, the labels of the only patterns to apply.")

    def run(self, op: Operation, report: PassReport) -> None:
        valid_labels = get_pattern_labels()
        for label in (*self.disable_patterns, *self.enable_patterns):
            if label not in valid_labels:
                report.emit_diagnostic(
                    op, "warning", f"no pattern has the label '{label}'; the labels are {', '.join(valid_labels)}"
                )
        driver = GreedyRewriteDriver(
            op,
            patterns=frozenset(self.enable_patterns or valid_labels).difference(self.disable_patterns),
            top_down=self.top_down,
            max_rewrites=self.max_num_rewrites,
            drops_arguments=self.region_simplify != "disabled",
            merges_blocks=self.region_simplify == "aggressive",
        )
        if not driver.run(self.max_iterations) and self.test_convergence:
            raise create_input_error(op, f"canonicalization did not converge in {self.max_iterations} iterations")
