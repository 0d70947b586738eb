"""Build the recipe that an implicit `firstprivate` clause needs."""

import re

from xdsl.dialects import acc
from xdsl.dialects.builtin import LocationAttr, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Block, Region

from accforge.ir.builder import Builder
from accforge.ir.interfaces.types import VariableModel
from accforge.ir.symbols import SymbolTable

_MANGLED_CHARACTERS = {"?": "U", "*": "Z", **dict.fromkeys("()[]{}<>", "_")}


def _mangle_type(type_: Attribute) -> str:
    return re.sub(r"[^\w.]", lambda match: _MANGLED_CHARACTERS.get(match[0], "X"), str(type_), flags=re.ASCII)


class FirstprivateRecipes:
    """The recipes of one module, one for each type."""

    def __init__(self, table: SymbolTable) -> None:
        self._table = table
        self._names: dict[tuple[Attribute, VariableModel], str] = {}

    def get_or_create_recipe(self, type_: Attribute, model: VariableModel, location: LocationAttr) -> SymbolRefAttr:
        if (type_, model) not in self._names:
            name = f"firstprivatization_{model.get_recipe_suffix(type_) or _mangle_type(type_)}"
            existing = self._table.lookup(name)
            if not isinstance(existing, acc.FirstprivateRecipeOp) or existing.var_type != type_:
                first = self._table.op.regions[0].block.first_op
                name = self._table.insert(_create_recipe(name, type_, model, location), before=first)
            self._names[type_, model] = name
        return SymbolRefAttr(self._names[type_, model])


def _create_recipe(
    name: str, type_: Attribute, model: VariableModel, location: LocationAttr
) -> acc.FirstprivateRecipeOp:
    init = Builder.at_end(Block(arg_types=[type_]), location)
    init.insert(acc.YieldOp(model.allocate_like(init, init.block.args[0])))
    copy = Builder.at_end(Block(arg_types=[type_, type_]), location)
    model.emit_copy(copy, *copy.block.args)
    copy.insert(acc.TerminatorOp())
    regions = [Region(init.block), Region(copy.block), Region()]
    if model.needs_free(type_):
        destroy = Builder.at_end(Block(arg_types=[type_, type_]), location)
        model.emit_free(destroy, destroy.block.args[1])
        destroy.insert(acc.TerminatorOp())
        regions[2].add_block(destroy.block)
    properties = {"sym_name": StringAttr(name), "type": type_}
    return acc.FirstprivateRecipeOp.create(properties=properties, regions=regions, location=location)
