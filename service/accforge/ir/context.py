"""The dialects that accforge reads, each loaded on first use."""

import pkgutil
from functools import cache, partial
from importlib import import_module

from xdsl.context import Context
from xdsl.ir import Dialect, TypeAttribute

from accforge.ir import dialects

# Dialects that xDSL defines. The accforge module of the same name, if any, adds ops and attributes.
_XDSL_DIALECT_NAMES = frozenset(
    {"builtin", "func", "arith", "math", "memref", "scf", "cf", "complex", "dlti", "ub", "acc"}
)


@cache
def _get_local_dialect_names() -> frozenset[str]:
    return frozenset(module.name for module in pkgutil.iter_modules(dialects.__path__))


def get_dialect_names() -> frozenset[str]:
    return _XDSL_DIALECT_NAMES | _get_local_dialect_names()


def load_dialect(name: str) -> Dialect:
    """Import a dialect, which also registers its overrides. An unknown name gives an empty dialect."""
    return _import_dialect(name) if name in _XDSL_DIALECT_NAMES or name in _get_local_dialect_names() else Dialect(name)


@cache
def _import_dialect(name: str) -> Dialect:
    sources: list[Dialect] = []
    if name in _XDSL_DIALECT_NAMES:
        members = vars(import_module(f"xdsl.dialects.{name}")).values()
        sources.append(next(item for item in members if isinstance(item, Dialect) and item.name == name))
    if name in _get_local_dialect_names():
        sources.append(import_module(f"{dialects.__name__}.{name}").DIALECT)
    operations = {op.name: op for source in sources for op in source.operations}
    attributes = {
        (issubclass(attribute_class, TypeAttribute), attribute_class.name): attribute_class
        for source in sources
        for attribute_class in source.attributes
    }
    return Dialect(name, list(operations.values()), list(attributes.values()))


def create_context(*, allow_unregistered: bool = False) -> Context:
    context = Context(allow_unregistered=allow_unregistered)
    for name in sorted(get_dialect_names()):
        context.register_dialect(name, partial(load_dialect, name))
    context.load_registered_dialect("builtin")
    return context
