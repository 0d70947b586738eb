from xdsl.dialects.builtin import SymbolRefAttr

from accforge.ir.reader import read_module
from accforge.ir.symbols import SymbolTable, SymbolTableCollection, get_symbol_name, lookup_symbol

SOURCE = "func.func private @f()  module @inner { func.func private @g() }"


def test_nested_references_resolve_and_lookups_do_not_ascend():
    module = read_module(SOURCE)
    inner = lookup_symbol(module, SymbolRefAttr("inner", ["g"]))
    assert get_symbol_name(inner) == "g"
    assert lookup_symbol(inner, "f") is None
    assert lookup_symbol(module, SymbolRefAttr("f", ["g"])) is None


def test_insert_renames_a_taken_name_and_remove_frees_it():
    module = read_module(SOURCE)
    table = SymbolTable(module)
    first = table.lookup("f")
    assert [table.insert(first.clone(), after=first), table.insert(first.clone())] == ["f_0", "f_1"]
    table.remove(first)
    assert [get_symbol_name(op) for op in module.ops] == ["f_0", "inner", "f_1"]
    assert table.generate_unique_name("f") == "f"


def test_a_symbol_added_to_a_nested_table_is_seen_from_outside():
    module, tables = read_module(SOURCE), SymbolTableCollection()
    original = tables.lookup(module, SymbolRefAttr("inner", ["g"]))
    name = tables.get_nearest_table(original).insert(copy := original.clone())
    assert tables.lookup(module, SymbolRefAttr("inner", [name])) is copy
