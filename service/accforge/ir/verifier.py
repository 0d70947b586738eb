"""Check IR as MLIR's verifier does, in one walk."""

from collections.abc import Hashable
from weakref import WeakKeyDictionary

from xdsl.dialects.builtin import StringAttr, UnregisteredOp
from xdsl.ir import Block, ErasedSSAValue, Operation, Region, SSAValue
from xdsl.utils.exceptions import DiagnosticException

from accforge.ir.diagnostics import CompileError, Diagnostic, create_diagnostic, create_input_error, create_op_error
from accforge.ir.dominance import DominanceInfo
from accforge.ir.garbage_collection import pause_gc
from accforge.ir.locations import get_source_position
from accforge.ir.op_factory import get_operands, get_successors
from accforge.ir.op_info import OpInfo, VerifyHook, get_op_info, verify_counts
from accforge.ir.recursion_limit import deep_recursion
from accforge.ir.signatures import compute_signature_key, get_signature_attributes
from accforge.ir.symbols import freeze_symbol_tables, get_symbol_name, is_symbol_table

_VISIBILITIES = tuple(map(StringAttr, ("public", "private", "nested")))

# Signatures that have passed, keyed by object ids. The values keep those objects alive, so ids are not reused.
# A plain `compute_signature_key` key marks a self-contained op that has passed all its checks.
_SignatureCache = dict[Hashable, object]
# The caches persist across passes and are released with their module.
_signatures_by_module: WeakKeyDictionary[object, _SignatureCache] = WeakKeyDictionary()


def verify(op: Operation) -> None:
    """Raises CompileError."""
    Verifier(op).run()


def _run_hook(check: VerifyHook, op: Operation) -> None:
    try:
        check(op)
    except DiagnosticException as error:
        raise create_op_error(op, str(error).removeprefix(f"'{op.name}' ").removeprefix("op ")) from None


def _verify_signature(op: Operation, op_info: OpInfo, verified_signatures: _SignatureCache) -> None:
    key: tuple[Hashable, ...] = (compute_signature_key(op), len(get_successors(op)))
    arguments = []
    if op.regions:
        entry_blocks = [region.first_block for region in op.regions]
        arguments = [None if block is None else block.arg_types for block in entry_blocks]
        sizes = [len(region.blocks) for region in op.regions]
        key += (*sizes, *(tuple(map(id, types or ())) for types in arguments))
    if key in verified_signatures:
        return
    _run_hook(verify_counts, op)
    if op_info.signature_verifier is not None and not isinstance(op, UnregisteredOp):
        for name in sorted(op.properties.keys() - op_info.property_names):
            raise create_op_error(op, f"has no property '{name}'")
        _run_hook(op_info.signature_verifier, op)
    verified_signatures[key] = get_signature_attributes(op), arguments


def _verify_symbol(op: Operation) -> None:
    visibility = op.get_attr_or_prop("sym_visibility")
    if visibility is not None and visibility not in _VISIBILITIES:
        raise create_op_error(
            op, f'visibility expected to be one of ["public", "private", "nested"], but got {visibility}'
        )
    parent = op.parent_op()
    if parent is not None and not isinstance(parent, UnregisteredOp) and not is_symbol_table(parent):
        raise create_op_error(op, "symbol's parent must have the SymbolTable trait")


def _verify_symbol_table(op: Operation) -> None:
    if len(op.regions) != 1 or len(op.regions[0].blocks) != 1:
        raise create_op_error(op, "Operations with a 'SymbolTable' must have exactly one block")
    symbols_by_name: dict[str, Operation] = {}
    for child in op.regions[0].block.ops:
        if (name := get_symbol_name(child)) is not None and symbols_by_name.setdefault(name, child) is not child:
            note = create_diagnostic(symbols_by_name[name], "note", "see existing symbol definition here")
            raise create_input_error(child, f"redefinition of symbol named '{name}'", note)


def _verify_terminator(block: Block, region: Region, owner: Operation) -> None:
    last_op = block.last_op
    if last_op is not None and any(successor.parent is not region for successor in get_successors(last_op)):
        raise create_op_error(last_op, "branching to block of a different region")
    if not get_op_info(type(owner)).needs_terminators and region.first_block is region.last_block:
        return
    if last_op is None:
        raise create_input_error(owner, "empty block: expect at least a terminator")
    if not get_op_info(type(last_op)).is_terminator and not isinstance(last_op, UnregisteredOp):
        raise create_input_error(last_op, f"block with no terminator, has '{last_op.name}'")


def _create_definition_note(value: SSAValue, user: Operation) -> Diagnostic:
    owner = value.owner
    if isinstance(owner, Block):
        position = get_source_position(getattr(value, "location", user.location))
        return Diagnostic("note", "operand defined as a block argument", position)
    if owner.parent is user.parent:
        relation = "in the same block"
    elif (region := owner.parent_region()) is user.parent_region():
        relation = "in the same region"
    elif region is not None and region.is_ancestor(user):
        relation = "in a parent region"
    elif (user_region := user.parent_region()) is not None and user_region.is_ancestor(owner):
        relation = "in a child region"
    else:
        relation = "is neither in a parent nor in a child region"
    return create_diagnostic(owner, "note", f"operand defined here (op {relation})")


class Verifier:
    def __init__(self, root: Operation) -> None:
        self._root = root
        self._verified_signatures = _signatures_by_module.setdefault(root.get_toplevel_object(), {})
        self.symbol_users: list[tuple[VerifyHook, Operation]] = []
        self._dominance = DominanceInfo()
        # The nearest op that is isolated from above, and the ids of the values defined so far between it and here.
        self._isolated_ancestor: Operation | None = None
        self._in_scope: set[int] = set()
        # MLIR verifies dominance last, so an invalid use is reported only if the enclosing op has no other error.
        self._deferred_error: CompileError | None = None

    def run(self) -> None:
        with deep_recursion(), pause_gc(), freeze_symbol_tables():
            if (op_info := get_op_info(type(self._root))).is_isolated:
                self.verify_isolated_op(self._root)
            else:
                self.verify_op(self._root, op_info)
                self.raise_deferred_error()
            for check, user in self.symbol_users:
                _run_hook(check, user)

    def raise_deferred_error(self) -> None:
        if self._deferred_error is not None:
            raise self._deferred_error

    def verify_isolated_op(self, op: Operation) -> None:
        outer = self._isolated_ancestor, self._in_scope, self._deferred_error
        self._isolated_ancestor, self._in_scope, self._deferred_error = op, set(), None
        try:
            self.verify_op(op, get_op_info(type(op)))
            self.raise_deferred_error()
        finally:
            self._isolated_ancestor, self._in_scope, self._deferred_error = outer

    def verify_op(self, op: Operation, op_info: OpInfo) -> None:
        _verify_signature(op, op_info, self._verified_signatures)
        if op.next_op is not None and (op_info.is_terminator or get_successors(op)):
            if get_successors(op):
                raise create_input_error(op, "operation with block successors must terminate its parent block")
            raise create_op_error(op, "must be the last operation in the parent block")
        for check in op_info.verifiers:
            self._run_hook_before_regions(check, op)
        if "sym_name" in op.properties and not isinstance(op, UnregisteredOp):
            _verify_symbol(op)
        if op.regions:
            self._verify_regions(op)
            if op_info.region_verifier is not None:
                _run_hook(op_info.region_verifier, op)
        if op_info.symbol_verifier is not None:
            self.symbol_users.append((op_info.symbol_verifier, op))

    def _run_hook_before_regions(self, check: VerifyHook, op: Operation) -> None:
        """A hook may inspect ops that are not verified yet. If it crashes on a malformed op, report that op."""
        try:
            _run_hook(check, op)
        except LookupError, ValueError, AttributeError, AssertionError, TypeError:
            root = op.get_toplevel_object()
            for other in root.walk():
                _verify_signature(other, get_op_info(type(other)), self._verified_signatures)
            self._verify_regions(op)
            raise

    def _verify_regions(self, op: Operation) -> None:
        failures: list[CompileError] = []
        for region in op.regions:
            if region.first_block is not None and region.first_block.first_use is not None:
                raise create_op_error(op, "entry block of region may not have predecessors")
            for block in region.blocks:
                self._verify_block(block, failures)
                _verify_terminator(block, region, op)
        if failures:
            raise CompileError(failures[0].kind, *(item for failure in failures for item in failure.diagnostics))
        if is_symbol_table(op):
            _verify_symbol_table(op)

    def _verify_block(self, block: Block, failures: list[CompileError]) -> None:
        """As in MLIR, an error in one function does not hide errors in the others: they are appended to `failures`."""
        in_scope, verified_signatures = self._in_scope, self._verified_signatures
        defined = list(map(id, block.args))
        in_scope.update(defined)
        op = block.first_op
        while op is not None:
            if not in_scope.issuperset(map(id, op._operands)):
                self._verify_out_of_scope_operands(op)
            op_info = get_op_info(type(op))
            if op_info.is_self_contained and not (op.regions or op._successors or "sym_name" in op.properties):
                if (key := compute_signature_key(op)) not in verified_signatures:
                    self.verify_op(op, op_info)
                    verified_signatures[key] = get_signature_attributes(op)
            elif not op_info.is_isolated:
                self.verify_op(op, op_info)
            else:
                try:
                    self.verify_isolated_op(op)
                except CompileError as error:
                    failures.append(error)
            for result in op.results:
                defined.append(id(result))
                in_scope.add(id(result))
            op = op._next_op
        in_scope.difference_update(defined)

    def _verify_out_of_scope_operands(self, op: Operation) -> None:
        for index, value in enumerate(get_operands(op)):
            if id(value) not in self._in_scope and self._deferred_error is None:
                self._deferred_error = self._diagnose_use(op, index, value)

    def _diagnose_use(self, op: Operation, index: int, value: SSAValue) -> CompileError | None:
        owner, isolated_ancestor = value.owner, self._isolated_ancestor
        if isinstance(value, ErasedSSAValue) or owner.parent is None:
            return create_op_error(op, f"operand #{index} is the result of an op that has been removed")
        if isolated_ancestor is not None and (owner is isolated_ancestor or not isolated_ancestor.is_ancestor(owner)):
            note = create_diagnostic(isolated_ancestor, "note", "required by region isolation constraints")
            return create_op_error(op, "using value defined outside the region", note)
        assert op.parent is not None
        if self._dominance.value_dominates(value, op) or not self._dominance.is_reachable(op.parent):
            return None
        return create_input_error(
            op, f"operand #{index} does not dominate this use", _create_definition_note(value, op)
        )
