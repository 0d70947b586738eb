"""Calls to the runtime's C interface, which device/native/include/accforge_runtime.h describes."""

from enum import IntFlag

from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, IntAttr, StringAttr, SymbolRefAttr, UnitAttr, f32, f64, i8, i32, i64
from xdsl.ir import Attribute, Operation, Region, SSAValue

from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_input_error
from accforge.ir.dialects.llvm import symbols as llvm
from accforge.ir.dialects.llvm.types import POINTER, ArrayType, LinkageAttr
from accforge.ir.job_caches import cache_per_job
from accforge.ir.locations import get_source_position
from accforge.ir.symbols import SymbolTable

RUNTIME_PREFIX = "accforge_"
# The functions that a program calls at startup and at exit, if the pass has generated them.
MODULE_START_SYMBOL, MODULE_FINISH_SYMBOL = "accforge_module_start", "accforge_module_finish"
DEFAULT_QUEUE, SYNC_QUEUE = -1, -2


class MapFlags(IntFlag):
    NONE = 0
    TO_DEVICE = 1
    TO_HOST = 2
    ZERO = 4
    PRESENT = 8
    NO_CREATE = 16
    DYNAMIC = 32
    FINALIZE = 64
    IF_PRESENT = 128
    ALWAYS = 256
    IMPLICIT = 512
    GROUPED = 1024
    KERNEL_ARGUMENT = 2048


# An address is an `i64`, which every dialect can produce and which 64-bit targets pass as they pass a pointer.
_TYPES: dict[str, Attribute] = {
    **{"int": i32, "long": i64, "float": f32, "double": f64},
    **{"address": i64, "text": POINTER, "where": POINTER},
}
_SIGNATURES = {
    "dimension": "long long long",
    "wait": "long long where",
    "wait_all": "long where",
    "data_enter": "int address long long text where -> address",
    "data_exit": "int address long long text where",
    "forget": "address long where",
    "update": "int address long long text where",
    "device_address": "int address long text where -> address",
    "attach": "address long long text where",
    "detach": "int address long text where",
    "declare_global": "int address long text text text where",
    "link_global": "address long text text text where",
    "link_pointer": "address long text text text where",
    "merge_sections": "address long text where",
    "private_copy": "address long long text where -> address",
    "argument_integer": "long int",
    "argument_f32": "float",
    "argument_f64": "double",
    "argument_bytes": "address long long",
    "argument_pointer": "address",
    "argument_read_only": "address long",
    "launch": "text text long long long long long long long long where",
    "allocate": "long text where -> address",
    "allocate_shared": "long text where -> address",
    "free": "address long where",
    "memcpy": "address address long long where",
    "memset": "address long int long long where",
    "host_register": "address long text where",
    "host_unregister": "address where",
    "init": "where",
    "shutdown": "where",
    "set_device_number": "long where",
    "set_default_async": "long where",
    "device_count": "int -> int",
    "get_device_number": "int -> int",
    "set_device": "int long where",
    "select_device": "int long where",
    "shutdown_device": "int long where",
    "shutdown_device_type": "int where",
    "library_call": "address long text where",
    "fail": "text where",
}

Argument = SSAValue | int | str


@cache_per_job
def get_runtime_signature(symbol: str) -> tuple[list[str], list[str]] | None:
    """The kinds of a runtime function's parameters and results; None for any other symbol."""
    text = _SIGNATURES.get(symbol.removeprefix(RUNTIME_PREFIX)) if symbol.startswith(RUNTIME_PREFIX) else None
    if text is None:
        return None
    parameters, _, results = text.partition("->")
    return parameters.split(), results.split()


def get_runtime_function_type(symbol: str) -> FunctionType | None:
    kinds = get_runtime_signature(symbol)
    return kinds and FunctionType.from_lists([_TYPES[kind] for kind in kinds[0]], [_TYPES[kind] for kind in kinds[1]])


class RuntimeCallBuilder:
    """Emits the runtime calls of one module, and declares the functions and strings that they need."""

    def __init__(self, module: Operation) -> None:
        self.symbols = SymbolTable(module)
        self._strings: dict[str, SymbolRefAttr] = {}
        self._functions: dict[str, FunctionType] = {}

    def emit_call(self, builder: Builder, name: str, *arguments: Argument) -> Operation:
        """The `where` argument is left out: it is the builder's location."""
        symbol = RUNTIME_PREFIX + name
        type_ = self._functions.get(symbol) or self._declare_function(builder, symbol)
        if len(arguments) < len(type_.inputs):
            arguments = (*arguments, str(get_source_position(builder.location) or ""))
        values = [self._materialize_argument(builder, *pair) for pair in zip(arguments, type_.inputs, strict=True)]
        return builder.insert(func.CallOp(symbol, values, type_.outputs.data))

    def emit_address_call(self, builder: Builder, name: str, *arguments: Argument) -> SSAValue:
        """Call a function that returns an address, and return that as an `index`."""
        return builder.cast_integer(self.emit_call(builder, name, *arguments).results[0])

    def define_function(self, builder: Builder, function: func.FuncOp) -> None:
        if (existing := self.symbols.lookup(function.sym_name.data)) is not None:
            raise create_input_error(
                existing, f"the name '{function.sym_name.data}' is reserved for the OpenACC runtime"
            )
        function.location = builder.location
        self.symbols.insert(function)

    def _declare_function(self, builder: Builder, symbol: str) -> FunctionType:
        type_ = get_runtime_function_type(symbol)
        assert type_ is not None
        existing = self.symbols.lookup(symbol)
        if not (isinstance(existing, func.FuncOp) and existing.is_declaration and existing.function_type == type_):
            self.define_function(builder, func.FuncOp(symbol, type_, Region(), "private"))
        self._functions[symbol] = type_
        return type_

    def _materialize_argument(self, builder: Builder, argument: Argument, type_: Attribute) -> SSAValue:
        if isinstance(argument, str):
            return builder.emit_value(
                llvm.AddressOfOp.build(
                    properties={"global_name": self._get_string_global(builder, argument)}, result_types=[POINTER]
                )
            )
        if isinstance(argument, int):
            return builder.emit_constant(int(argument), type_)
        return builder.cast_integer(argument, type_)

    def _get_string_global(self, builder: Builder, text: str) -> SymbolRefAttr:
        if text not in self._strings:
            properties = {
                "sym_name": StringAttr(f"{RUNTIME_PREFIX}text_{len(self._strings)}"),
                "global_type": ArrayType(IntAttr(len(text.encode(errors="surrogateescape")) + 1), i8),
                "linkage": LinkageAttr("internal"),
                "constant": UnitAttr(),
                "value": StringAttr(text + "\0"),
            }
            definition = llvm.GlobalOp.build(properties=properties, regions=[Region()])
            definition.location = builder.location
            self._strings[text] = SymbolRefAttr(self.symbols.insert(definition))
        return self._strings[text]
