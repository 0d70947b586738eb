"""flang's pipelines begin with this pass, which registers FIR's analyses for the `acc` passes. The IR is unchanged."""

from dataclasses import dataclass

from xdsl.ir import Operation

from accforge.passes.manager.base import Pass, PassReport


@dataclass(frozen=True)
class AccInitializeFirAnalyses(Pass):
    """Do nothing, so that pipelines written for `fir-opt` run unchanged."""

    name = "acc-initialize-fir-analyses"

    def run(self, op: Operation, report: PassReport) -> None:
        """FIR registers its interface implementations when the dialect is first loaded."""
