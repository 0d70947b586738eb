"""flang's names for variables, types and the procedures of its libraries."""

import re

from xdsl.dialects.builtin import AnyFloat, ComplexType, IndexType, IntegerType, NoneType
from xdsl.ir import Attribute

from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.records import RecordType

_TYPE_DESCRIPTOR_NAME = re.compile(r"_Q.*[EX][.X](?:dt|c|b|n|di|dp|kp|v|s|p|lpk|lv|bt)[.X]")
_REAL_MATH = "hypot|tgamma|lgamma|erfc?|[jy][01n]|a?(?:sin|cos|tan)h?|atan2|exp|log|log10|pow|sqrt|fmod|nearbyint"
_COMPLEX_MATH = "c(?:abs|exp|log|sqrt|pow|a?(?:sin|cos|tan)h?)"
_PURE_LIBRARY = re.compile(
    rf"(?:{_REAL_MATH}|{_COMPLEX_MATH})f?|__div[sd]c3|llvm\.(?:l?round|trunc|floor|ceil|fabs|copysign|fma|powi)\..*"
    r"|_FortranA(?:Mod(?:ulo)?Real\d+|[cz]pow[ik])"
)


def demangle_name(name: str) -> str:
    """Return `x` for `_QMphysicsFstepEx`.

    Fortran names are in lower case, so each capital letter starts a component.
    """
    return re.split("[A-Z]+", name)[-1] if name.startswith("_Q") else name


def is_type_descriptor_name(name: str) -> bool:
    return _TYPE_DESCRIPTOR_NAME.match(name) is not None


def is_pure_library_function(name: str) -> bool:
    return _PURE_LIBRARY.fullmatch(name) is not None


def get_type_descriptor_name(record: RecordType) -> str | None:
    """Return the name of the global that describes a derived type at run time."""
    match = re.fullmatch(r"(_Q.*)T([^A-Z]+)((?:KN?\d+)*)", record.data.name)
    return match and f"{match[1]}E.dt.{match[2]}{match[3].replace('KN', '.-').replace('K', '.')}"


def format_type_suffix(type_: Attribute) -> str | None:
    """Format `type_` for the name of a recipe, such as `ref_10xf32`."""
    match type_:
        case t.AddressType() | t.DescriptorType():
            element = format_type_suffix(type_.element)
            return element and f"{type_.name.removeprefix('fir.')}_{element}"
        case t.ArrayType():
            element = format_type_suffix(type_.element)
            return element and "".join(f"{'U' if extent is None else extent}x" for extent in type_.extents) + element
        case t.LogicalType():
            return f"l{8 * type_.data}"
        case t.CharacterType():
            kind, length = type_.data
            return f"c{8 * kind}" + ("" if length == 1 else f"x{'U' if length is None else length}")
        case RecordType():
            return f"rec_{type_.data.name}"
        case ComplexType():
            return f"z{type_.element_type.bitwidth}"
        case IndexType():
            return "idx"
    return str(type_) if isinstance(type_, IntegerType | AnyFloat | NoneType) else None
