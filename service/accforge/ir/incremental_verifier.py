"""Verify a module after each pass, skipping the bodies of unchanged top-level ops."""

from collections.abc import Set

from xdsl.ir import Operation

from accforge.ir.op_info import VerifyHook
from accforge.ir.verifier import Verifier

_SymbolUsers = list[tuple[VerifyHook, Operation]]


class IncrementalVerifier:
    def __init__(self, module: Operation) -> None:
        self._module = module
        self._verified_ops: dict[Operation, _SymbolUsers] = {}

    def verify(self, unchanged: Set[Operation] = frozenset()) -> None:
        """`unchanged` holds the top-level ops not modified since the last call. Raises CompileError."""
        verified_ops = {op: users for op, users in self._verified_ops.items() if op in unchanged}
        self._verified_ops = {}
        _SkippingVerifier(self._module, verified_ops).run()
        self._verified_ops = verified_ops


class _SkippingVerifier(Verifier):
    """An isolated op depends on the others only through symbols, so only its uses of those are checked again."""

    def __init__(self, module: Operation, verified_ops: dict[Operation, _SymbolUsers]) -> None:
        super().__init__(module)
        self._verified_ops = verified_ops

    def verify_isolated_op(self, op: Operation) -> None:
        if (users := self._verified_ops.get(op)) is not None:
            self.symbol_users += users
            return
        first_index = len(self.symbol_users)
        super().verify_isolated_op(op)
        if op.parent_op() is self._root:
            self._verified_ops[op] = self.symbol_users[first_index:]
