"""An op's signature: its class, types, properties and attributes. Most ops share theirs with many others."""

from collections.abc import Hashable

from xdsl.dialects.builtin import IndexType, StringAttr
from xdsl.ir import Attribute, Operation

# Signatures compare by identity, so a type that is instantiated per op would give each op a new signature.
INDEX = IndexType()
# Properties that hold a variable's source name. Their values do not otherwise affect how an op is parsed,
# verified or printed, so they are excluded from the signature.
NAME_PROPERTIES = frozenset({"uniq_name", "bindc_name", "name"})


def is_name_property(name: str, attribute: Attribute) -> bool:
    return name in NAME_PROPERTIES and type(attribute) is StringAttr and attribute.data != ""


def compute_signature_key(op: Operation) -> tuple[Hashable, ...]:
    """Build the key from object ids, as hashing attributes is slow.

    A caller that stores it must also store `get_signature_attributes(op)`.
    """
    key: list[Hashable] = [type(op)]
    for value in op._operands:
        key.append(id(value._type))
    key.append(None)
    for result in op.results:
        key.append(id(result._type))
    for name, attribute in op.properties.items():
        key += name, 0 if name in NAME_PROPERTIES and is_name_property(name, attribute) else id(attribute)
    if op.attributes:
        key.append(None)
        for name, attribute in op.attributes.items():
            key += name, id(attribute)
    return tuple(key)


def get_signature_attributes(op: Operation) -> list[Attribute]:
    """Return the types and attributes in the signature of `op`. Referencing them prevents reuse of their ids."""
    return [*[value._type for value in op._operands + op.results], *op.properties.values(), *op.attributes.values()]
