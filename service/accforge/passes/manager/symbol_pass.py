"""A pass that runs on each function and looks up symbols."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

from xdsl.ir import Operation

from accforge.ir.symbols import SymbolTableCollection
from accforge.passes.manager.base import Pass, PassReport


@dataclass(frozen=True)
class SymbolPass(Pass):
    """All functions share one set of symbol tables, so that the module is not read again for each."""

    def run(self, op: Operation, report: PassReport) -> None:
        self.run_all([op], report)

    def run_all(self, ops: Iterable[Operation], report: PassReport) -> None:
        tables = SymbolTableCollection()
        for op in ops:
            self.run_with_symbols(op, tables, report)

    @abstractmethod
    def run_with_symbols(self, op: Operation, tables: SymbolTableCollection, report: PassReport) -> None: ...
