"""Print IR as C++. `Emitter` handles values, regions and symbols; the tables below handle ops and types."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import singledispatch
from importlib import import_module
from typing import Any, ClassVar

from xdsl.dialects.builtin import UnregisteredOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.traits import IsTerminator

from accforge.codegen.escaping import to_identifier
from accforge.codegen.integer_analysis import IntegerAnalysis
from accforge.codegen.manifest import Layout
from accforge.codegen.prelude_loader import build_prelude
from accforge.codegen.single_stores import SingleStoreAnalysis
from accforge.codegen.writer import Writer
from accforge.ir.diagnostics import CompileError, create_input_error, create_unsupported_error
from accforge.ir.interfaces.memory import is_rematerializable
from accforge.ir.interfaces.symbols import is_function
from accforge.ir.locations import Position, get_source_position
from accforge.ir.overrides import HookRegistry
from accforge.ir.symbols import SymbolReference, SymbolTableCollection, get_symbol_name

OpPrinter = Callable[[Any, Any], None]

# By op name: (emitter, op).
OPS: HookRegistry[OpPrinter] = HookRegistry()
DEVICE_OPS: HookRegistry[OpPrinter] = HookRegistry()
HOST_OPS: HookRegistry[OpPrinter] = HookRegistry()

# Printers that load on first use, so that programs without these dialects do not import them.
_LAZY_PRINTERS = {"fir": "accforge.codegen.fir.printers", "hlfir": "accforge.codegen.fir.printers"}


def load_printers(name: str) -> None:
    if (module := _LAZY_PRINTERS.get(name.partition(".")[0])) is not None:
        import_module(module)


@singledispatch
def format_converted_value(
    address_type: Attribute, out: Emitter, text: str, source: Attribute, target: Attribute
) -> str | None:
    """Convert `text` for an assignment through `address_type`. None if its language has no such conversion."""
    return None


@singledispatch
def type_name(type_: Attribute, out: Emitter) -> str:
    """The C++ type of a value. It must be assignable, and usable as `T name;`."""
    raise out.create_unsupported_error(f"the type '{type_}' is not supported in {out.CODE_KIND}")


@singledispatch
def layout_of(type_: Attribute) -> Layout | None:
    """Return the memory layout of the C++ type, or None if it cannot be a kernel parameter."""
    return None


@singledispatch
def get_expected_strides(type_: Attribute, out: Emitter, array: str) -> list[tuple[str, str]]:
    """Return each stride variable of `array`, paired with a simpler expression that it is expected to equal."""
    return []


class Emitter:
    """One translation unit. A subclass decides what differs between the host and a device."""

    CODE_KIND: ClassVar[str] = "host code"
    # The prefix of each function or global that the unit defines.
    FUNCTION_PREFIX: ClassVar[str] = "static "
    GLOBAL_PREFIX: ClassVar[str] = ""
    # Whether a function without a body may be defined in another file.
    ALLOWS_UNDEFINED_CALLEES: ClassVar[bool] = False

    def __init__(self, root: Operation) -> None:
        self.current_op = root
        self.position: Position | None = get_source_position(root.location)
        self.single_stores = SingleStoreAnalysis()
        self.integer_analysis = IntegerAnalysis(self.single_stores.loaded_values)
        # The addresses of memory that nothing writes while the kernel runs.
        self.read_only: set[SSAValue] = set()
        self._declarations: dict[str, None] = {}
        self._code = Writer()
        self._expressions: dict[SSAValue, str] = {}
        self._predeclared: set[SSAValue] = set()
        self._labels: dict[Block, str] = {}
        self._type_names: dict[Attribute, str] = {}
        self._counter = 0
        self._tables = SymbolTableCollection()
        self._symbols: dict[Operation, str] = {}
        self._used_names: set[str] = set()
        self._pending_definitions: deque[Operation] = deque()
        # The open allocation scopes, outermost first, and the names of their dynamic buffers.
        self._scopes: list[Writer] = []
        self._arenas: dict[Writer, str] = {}

    # Text

    def emit_line(self, text: str) -> None:
        self._code.write_line(text, self.position)

    def emit_blank_line(self) -> None:
        self._code.write_line("")

    def open_braces(self, head: str = "", tail: str = "") -> AbstractContextManager[None]:
        return self._code.open_braces(head, self.position, tail)

    def emit_declaration(self, text: str) -> None:
        """Print `text` at file scope, before all functions, once."""
        self._declarations.setdefault(text)

    def create_name(self, hint: str | None = None) -> str:
        self._counter += 1
        return f"v{self._counter}_{to_identifier(hint)}" if hint else f"v{self._counter}"

    def create_unsupported_error(self, message: str) -> CompileError:
        return create_unsupported_error(self.current_op, message)

    # Types and values

    def get_type(self, type_: Attribute) -> str:
        if (name := self._type_names.get(type_)) is None:
            load_printers(type_.name)
            name = self._type_names[type_] = type_name(type_, self)
        return name

    def get_expr(self, value: SSAValue) -> str:
        return self._expressions[value]

    def get_exprs(self, values: Iterable[SSAValue]) -> list[str]:
        return [self._expressions[value] for value in values]

    def bind_expr(self, value: SSAValue, text: str) -> None:
        """Use the expression `text` for `value`. It must evaluate to the same result at every use."""
        self._expressions[value] = text

    def declare_parameter(self, value: SSAValue) -> str:
        """Name a value and return `T name`."""
        self._expressions[value] = self.create_name(value.name_hint)
        return f"{self.get_type(value.type)} {self._expressions[value]}"

    def define_value(self, value: SSAValue, expression: str) -> None:
        self.declare_variable(value, expression)

    def predeclare_values(self, values: Iterable[SSAValue]) -> None:
        """Declare the variables of `values` at the top of the function, outside any nested scope."""
        self._predeclared.update(values)

    def alias_value(self, value: SSAValue, source: SSAValue) -> None:
        """Reuse the expression of `source` for `value`, or copy it if `value` must outlive that expression's scope."""
        if value in self._predeclared:
            self.declare_variable(value, self._expressions[source])
        else:
            self._expressions[value] = self._expressions[source]

    def is_in_scope(self, source: SSAValue, value: SSAValue) -> bool:
        """Whether `source`, from which `value` was computed, is in scope wherever `value` is."""
        return source is value or not self._labels

    def format_checked_address(self, pointer: SSAValue, address: str) -> str:
        """Wrap `address`, which is derived from `pointer`, in the emulator's access check."""
        return f"{'ACCFORGE_READ' if pointer in self.read_only else 'ACCFORGE_AT'}({address})"

    def declare_variable(self, value: SSAValue, initial: str | None = None) -> str:
        """Declare a variable for `value`, which `emit_assignments` may modify, and return its name."""
        if value in self._predeclared:
            self._expressions[value] = name = self.create_name(value.name_hint)
            self._scopes[0].write_line(f"{self.get_type(value.type)} {name};", self.position)
            if initial is not None:
                self.emit_line(f"{name} = {initial};")
        else:
            self.emit_line(f"{self.declare_parameter(value)}{'' if initial is None else f' = {initial}'};")
        return self._expressions[value]

    def emit_temporary(self, type_text: str, expression: str) -> str:
        self.emit_line(f"{type_text} {(name := self.create_name())} = {expression};")
        return name

    def emit_assignments(self, targets: Sequence[SSAValue], expressions: Sequence[str]) -> None:
        """Emit a parallel assignment: a target may also be one of the sources."""
        names = self.get_exprs(targets)
        moves = [(name, source) for name, source in zip(names, expressions, strict=True) if name != source]
        changed = {name for name, _ in moves}
        moves = [(name, self.emit_temporary("auto", source) if source in changed else source) for name, source in moves]
        for name, source in moves:
            self.emit_line(f"{name} = {source};")

    # Ops and regions

    def find_printer(self, name: str) -> OpPrinter | None:
        load_printers(name)
        return OPS.get(name)

    def emit_op(self, op: Operation, print_op: OpPrinter | None = None) -> None:
        saved_state = self.current_op, self.position
        self.current_op, self.position = op, get_source_position(op.location) or self.position
        if (print_op := print_op or self.find_printer(op.name)) is None:
            name = op.op_name.data if isinstance(op, UnregisteredOp) else op.name
            raise self.create_unsupported_error(f"'{name}' is not supported in {self.CODE_KIND}")
        print_op(self, op)
        self.current_op, self.position = saved_state

    def emit_region(self, region: Region, emit_terminator: Callable[[Operation], None]) -> None:
        """Print a region whose entry arguments are bound.

        `emit_terminator` prints each terminator that has no printer.
        """
        if len(region.blocks) == 1:
            self._emit_block(region.block, emit_terminator)
        elif region.blocks:
            self._emit_cfg(region, emit_terminator)

    def emit_region_into(self, region: Region, targets: Sequence[SSAValue]) -> None:
        """Print a region and assign what it yields."""
        self.emit_region(region, lambda terminator: self.emit_assignments(targets, self.get_exprs(terminator.operands)))

    def _emit_block(self, block: Block, emit_terminator: Callable[[Operation], None]) -> None:
        for op in block.ops:
            is_exit = op.next_op is None and not op.successors and self.find_printer(op.name) is None
            is_exit = is_exit and op.has_trait(IsTerminator, value_if_unregistered=False)
            self.emit_op(op, (lambda _, terminator: emit_terminator(terminator)) if is_exit else None)

    def _emit_cfg(self, region: Region, emit_terminator: Callable[[Operation], None]) -> None:
        def emit_exit(terminator: Operation) -> None:
            emit_terminator(terminator)
            self.emit_line(f"goto {end};")

        # This order puts definitions before uses. A goto cannot cross a declaration, so each block has
        # braces of its own, and the values that outlive it are declared at the top of the function.
        blocks = compute_reverse_post_order(region)
        end = self.create_name("end")
        for block in blocks:
            results = (result for op in block.ops for result in op.results)
            self._predeclared.update(value for value in results if _is_live_out(value, block))
        for block in blocks[1:]:
            self._labels[block] = self.create_name("block")
            self._predeclared.update(block.args)
            for argument in block.args:
                self.declare_variable(argument)
        for block in blocks:
            with self.open_braces("" if block is blocks[0] else f"{self._labels[block]}:"):
                self._emit_block(block, emit_exit)
        self.emit_line(f"{end}:;")

    def emit_jump(self, target: Block, arguments: Sequence[SSAValue]) -> None:
        self.emit_assignments(target.args, self.get_exprs(arguments))
        self.emit_line(f"goto {self._labels[target]};")

    # Storage

    @contextmanager
    def open_allocation_scope(self) -> Iterator[None]:
        """Enter directly inside braces. The dynamic buffers of `allocate_on_stack` are freed at the closing brace."""
        self._scopes.append(self._code.reserve_section())
        yield
        self._scopes.pop()

    def allocate_on_stack(self, type_text: str, count: int | str, *, alignment: int = 0, prefix: str = "") -> str:
        """A pointer to automatic storage. `count` is a number, or an expression when it is not constant."""
        if isinstance(count, int):
            name = self.create_name("buffer")
            self._scopes[0].write_line(
                f"{prefix}{_format_alignment(alignment)}{type_text} {name}[{max(count, 1)}];", self.position
            )
            return name
        scope = self._scopes[-1]
        if scope not in self._arenas:
            self._arenas[scope] = self.create_name("arena")
            scope.write_line(f"af_arena {self._arenas[scope]};", self.position)
        return f"{self._arenas[scope]}.take<{type_text}>({count})"

    def declare_global(
        self,
        op: Operation,
        type_text: str,
        count: int,
        size_bytes: int,
        initializer: str | None = None,
        constant: bool = False,
        alignment: int | None = None,
    ) -> None:
        """Print the array `T name[count] = {initializer}` for a global. Elements without an initializer are zero."""
        array = (
            f"{self.GLOBAL_PREFIX}{_format_alignment(alignment or 0)}{type_text} "
            f"{self.get_symbol_name(op)}[{max(count, 1)}]"
        )
        self.emit_declaration(f'extern "C" {{ {array}{f" = {{{initializer}}}" if initializer else ""}; }}')

    # Symbols

    def find_symbol(self, origin: Operation, reference: SymbolReference) -> Operation | None:
        return self._tables.lookup(origin, reference)

    def lookup_symbol(self, origin: Operation, reference: SymbolReference) -> Operation:
        if (definition := self.find_symbol(origin, reference)) is None:
            raise create_input_error(origin, f"the symbol {reference} is not defined for {self.CODE_KIND}")
        return definition

    def resolve_symbol_name(self, origin: Operation, reference: SymbolReference) -> str:
        return self.get_symbol_name(self.lookup_symbol(origin, reference))

    def get_symbol_name(self, definition: Operation) -> str:
        """Return the C name of a function or global, and schedule its definition for emission."""
        if definition not in self._symbols:
            name = preferred_name = self.get_preferred_name(definition)
            while name in self._used_names:
                name = f"{preferred_name}_{len(self._used_names)}" if name == preferred_name else f"{name}_"
            self._used_names.add(name)
            self._symbols[definition] = name
            self._pending_definitions.append(definition)
        return self._symbols[definition]

    def get_preferred_name(self, definition: Operation) -> str:
        return f"{'f' if is_function(definition) else 'g'}_{to_identifier(get_symbol_name(definition) or '')}"

    def finish_unit(self) -> str:
        """Print all scheduled definitions and their dependencies, and return the source of the translation unit."""
        while self._pending_definitions:
            self._counter = 0
            self._labels.clear()
            self.emit_op(self._pending_definitions.popleft())
        code = "".join(f"{text}\n" for text in self._declarations) + self._code.render()
        return build_prelude(code) + code


def _is_live_out(value: SSAValue, block: Block) -> bool:
    """Whether `value` is used outside `block`. An op like `fir.shape` prints nothing, so its users use its operands."""
    users = (use.operation for use in value.uses)
    return any(
        user.parent is not block or (is_rematerializable(user) and _is_live_out(user.results[0], block))
        for user in users
    )


def _format_alignment(alignment: int) -> str:
    return f"ACCFORGE_ALIGN({alignment}) " if alignment else ""


def compute_reverse_post_order(region: Region) -> list[Block]:
    """The reachable blocks, each after those that dominate it."""
    entry = region.blocks[0]
    order: list[Block] = []
    visited = {entry}
    stack = [(entry, _get_successors(entry))]
    while stack:
        _, successors = stack[-1]
        if not successors:
            order.append(stack.pop()[0])
        elif (successor := successors.pop()) not in visited:
            visited.add(successor)
            stack.append((successor, _get_successors(successor)))
    return order[::-1]


def _get_successors(block: Block) -> list[Block]:
    return [] if block.last_op is None else list(block.last_op.successors)
