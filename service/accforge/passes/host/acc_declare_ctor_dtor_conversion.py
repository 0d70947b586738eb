"""Have the program's loader run the `declare` actions of its globals (OpenACC 3.3, section 2.13).

acc.global_ctor @t_ctor {          llvm.func internal @t_ctor() {
  acc.declare_enter ...              acc.declare_enter ...
  acc.terminator             =>      llvm.return
}                                  }
                                   llvm.mlir.global_ctors ctors = [@t_ctor], priorities = [102 : i32], ...

Destructors go to `llvm.mlir.global_dtors` in the same way. The entries that the module already has come first.
"""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.dialects.builtin import ArrayAttr, IntegerAttr, StringAttr, SymbolRefAttr, i32
from xdsl.ir import Attribute, Block, Operation, Region

from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_input_error
from accforge.ir.dialects.llvm import symbols as llvm
from accforge.ir.dialects.llvm.types import FunctionType, VoidType, ZeroAttr
from accforge.ir.symbols import SymbolTable
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.region_utils import erase_op

_GlobalCtorOrDtor = acc.GlobalConstructorOp | acc.GlobalDestructorOp
type _ListClass = type[llvm.GlobalCtorsOp] | type[llvm.GlobalDtorsOp]

_VOID_FUNCTION_TYPE = FunctionType(VoidType(), ArrayAttr(()))


@dataclass(frozen=True)
class DeclareCtorDtorConversion(Pass):
    """Turn `acc.global_ctor` and `acc.global_dtor` into LLVM functions that run at load and at exit."""

    name = "acc-declare-ctor-dtor-conversion"

    priority: int = define_option(102, "The priority of the constructors and destructors.")
    generate_dtors: bool = define_option(True, "Convert the destructors; if false, drop them.")
    extra_constructors: tuple[str, ...] = define_option(
        (), "More functions to declare and call at load. `name:true` is entry-only, and `name:false` is not."
    )
    entry_only_constructors: tuple[str, ...] = define_option((), "The same, only in a module that has the entry point.")
    entry_point_name: str = define_option("", "The symbol of the program's entry point.")
    program_entry_name: str = define_option("", "Another name for `entry-point-name`.")
    extra_ctor_name: str | None = define_option(
        None,
        "The name of the constructor that calls those functions. By default it is `acc.extra_ctor`, or "
        "`__openaccExtraConstructor` where they are given as pairs.",
    )

    def run(self, op: Operation, report: PassReport) -> None:
        if not -(2**31) <= self.priority < 2**31:
            raise create_input_error(op, f"the priority {self.priority} does not fit in 32 bits")
        members = list(op.regions[0].ops)
        constructors = [
            _convert_to_function(member_op) for member_op in members if isinstance(member_op, acc.GlobalConstructorOp)
        ]
        destructors = [member_op for member_op in members if isinstance(member_op, acc.GlobalDestructorOp)]
        finalizers = [_convert_to_function(member_op) for member_op in destructors] if self.generate_dtors else []
        for destructor in () if self.generate_dtors else destructors:
            erase_op(destructor)
        self._register_functions(op, llvm.GlobalCtorsOp, constructors + self._build_extra_constructor(op))
        self._register_functions(op, llvm.GlobalDtorsOp, finalizers)
        for member in members:
            if member.name == op.name:
                self.run(member, report)

    def _build_extra_constructor(self, module: Operation) -> list[llvm.FuncOp]:
        """Build a function that calls the extra constructors, because `llvm.mlir.global_ctors` accepts only
        definitions.
        """
        table = SymbolTable(module)
        names = self._collect_extra_names(table)
        if not names:
            return []
        body = Builder.at_end(Block(), module.location)
        for name in names:
            _declare_function(name, table)
            body.insert(
                llvm.CallOp.build(operands=[(), ()], properties={"callee": SymbolRefAttr(name)}, result_types=[()])
            )
        body.insert(llvm.ReturnOp.create())
        caller = llvm.FuncOp(
            table.generate_unique_name(self._get_extra_ctor_name()), _VOID_FUNCTION_TYPE, Region(body.block), "internal"
        )
        return [_create_end_builder(module).insert(caller)]

    def _collect_extra_names(self, table: SymbolTable) -> list[str]:
        has_entry = (self.entry_point_name or self.program_entry_name) in table
        names = []
        for constructor_spec in self.extra_constructors:
            name, *entry_only = constructor_spec.split(":", 1)
            if not name or entry_only not in ([], ["true"], ["false"]):
                raise create_input_error(
                    table.op, f"expected 'name', 'name:true' or 'name:false' as a constructor, got '{constructor_spec}'"
                )
            if has_entry or entry_only != ["true"]:
                names.append(name)
        return names + list(self.entry_only_constructors if has_entry else ())

    def _get_extra_ctor_name(self) -> str:
        """Upstream changed the default name when it removed the `name:bool` syntax."""
        has_pairs = any(":" in constructor_spec for constructor_spec in self.extra_constructors)
        return self.extra_ctor_name or ("__openaccExtraConstructor" if has_pairs else "acc.extra_ctor")

    def _register_functions(self, module: Operation, list_class: _ListClass, functions: list[llvm.FuncOp]) -> None:
        if not functions:
            return
        entries: list[tuple[Attribute, Attribute, Attribute]] = []
        for existing_list in list(module.regions[0].ops):
            if isinstance(existing_list, list_class):
                entries += zip(existing_list.functions, existing_list.priorities, existing_list.data, strict=True)
                erase_op(existing_list)
        entries += (
            (SymbolRefAttr(function.sym_name), IntegerAttr(self.priority, i32), ZeroAttr()) for function in functions
        )
        columns = (ArrayAttr(column) for column in zip(*entries, strict=True))
        properties = dict(zip((list_class.KEY, "priorities", "data"), columns, strict=True))
        _create_end_builder(module).insert(list_class.create(properties=properties))


def _create_end_builder(module: Operation) -> Builder:
    return Builder.at_end(module.regions[0].block, module.location)


def _convert_to_function(action: _GlobalCtorOrDtor) -> llvm.FuncOp:
    module = action.parent_op()
    assert module is not None
    body = Region()
    action.regions[0].move_blocks(body)
    if body.first_block is None:
        body.add_block(Block())
    for block in body.blocks:
        terminator = block.last_op
        if terminator is None or not terminator.successors:
            if isinstance(terminator, acc.TerminatorOp):
                erase_op(terminator)
            Builder.at_end(block, (terminator or action).location).insert(llvm.ReturnOp.create())
    function = llvm.FuncOp(action.sym_name.data, _VOID_FUNCTION_TYPE, body, "internal")
    function.location = action.location
    erase_op(action)
    return _create_end_builder(module).insert(function)


def _declare_function(name: str, table: SymbolTable) -> None:
    existing = table.lookup(name)
    if existing is None:
        declaration = llvm.FuncOp(name, _VOID_FUNCTION_TYPE, Region())
        declaration.properties["sym_visibility"] = StringAttr("private")
        declaration.location = table.op.location
        table.insert(declaration)
    elif not isinstance(existing, llvm.FuncOp) or existing.function_type != _VOID_FUNCTION_TYPE:
        raise create_input_error(
            existing, f"the extra constructor '{name}' must be an 'llvm.func' without arguments or results"
        )
