"""Verifiers of data clause ops, their bounds and their recipes."""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.dialects.acc import DataClause, DataClauseModifier
from xdsl.ir import Operation, Region

from accforge.ir.builder import get_constant_int
from accforge.ir.diagnostics import create_input_error, create_op_error
from accforge.ir.dialects.acc.data import format_modifiers, get_data_clause, get_modifiers, is_implicit, is_pointer_like
from accforge.ir.dialects.acc.device_types import ASYNC
from accforge.ir.dialects.acc.mapping_ops import MapInfoOp
from accforge.ir.dialects.acc.op_groups import DataClauseOp, PrivatizingOp, RecipeOp
from accforge.ir.dialects.acc.segments import get_operand_groups
from accforge.ir.dialects.acc.verifiers.common import format_attribute, get_op_names, verify_clause_counts
from accforge.ir.interfaces.types import get_variable_model
from accforge.ir.overrides import REGION_VERIFIERS, SELF_CONTAINED_OPS, VERIFIERS
from accforge.ir.symbols import lookup_symbol


@dataclass(frozen=True)
class _ClauseRule:
    display_name: str
    clauses: frozenset[DataClause]
    modifiers: frozenset[DataClauseModifier]
    is_decomposed: bool


def _create_rule(
    display_name: str, clauses: str, allowed_modifiers: str = "", *, decomposed: bool = False
) -> _ClauseRule:
    return _ClauseRule(
        display_name,
        frozenset(DataClause(f"acc_{clause}") for clause in clauses.split()),
        frozenset(map(DataClauseModifier, allowed_modifiers.split())),
        decomposed or " " in clauses,
    )


_TRANSFER_MODIFIERS = "alwaysin alwaysout capture"
_RULES: dict[type[Operation], _ClauseRule] = {
    acc.PrivateOp: _create_rule("private", "private"),
    acc.FirstprivateOp: _create_rule("firstprivate", "firstprivate"),
    acc.FirstprivateMapOp: _create_rule("firstprivate", "firstprivate"),
    acc.ReductionOp: _create_rule("reduction", "reduction"),
    acc.DevicePtrOp: _create_rule("deviceptr", "deviceptr"),
    acc.PresentOp: _create_rule("present", "present"),
    acc.CopyinOp: _create_rule("copyin", "copyin copyin_readonly copy reduction", f"readonly {_TRANSFER_MODIFIERS}"),
    acc.CreateOp: _create_rule("create", "create create_zero copyout copyout_zero", f"zero {_TRANSFER_MODIFIERS}"),
    acc.NoCreateOp: _create_rule("no_create", "no_create"),
    acc.AttachOp: _create_rule("attach", "attach"),
    acc.DeclareDeviceResidentOp: _create_rule("device_resident", "declare_device_resident"),
    acc.DeclareLinkOp: _create_rule("link", "declare_link"),
    acc.CopyoutOp: _create_rule("copyout", "copyout copyout_zero copy reduction", f"zero {_TRANSFER_MODIFIERS}"),
    acc.DeleteOp: _create_rule(
        "delete",
        "delete create create_zero copyin copyin_readonly present no_create declare_device_resident declare_link",
        f"zero readonly {_TRANSFER_MODIFIERS}",
    ),
    acc.DetachOp: _create_rule("detach", "detach attach"),
    acc.UpdateHostOp: _create_rule("host", "update_host update_self"),
    acc.UpdateDeviceOp: _create_rule("device", "update_device", decomposed=True),
    acc.UseDeviceOp: _create_rule("use_device", "use_device", decomposed=True),
    acc.CacheOp: _create_rule("cache", "cache cache_readonly", "readonly"),
}
_RECIPES = {
    acc.PrivateOp: acc.PrivateRecipeOp,
    acc.FirstprivateOp: acc.FirstprivateRecipeOp,
    acc.ReductionOp: acc.ReductionRecipeOp,
}


SELF_CONTAINED_OPS.update({*get_op_names(DataClauseOp), acc.DataBoundsOp.name} - {*get_op_names(PrivatizingOp)})


@VERIFIERS.register(*get_op_names(DataClauseOp))
def _verify_clause(op: DataClauseOp) -> None:
    groups = get_operand_groups(op)
    verify_clause_counts(op, groups, "async", ASYNC)
    rule = _RULES.get(type(op))
    if rule is None:  # `acc.getdeviceptr` accepts any clause
        return
    if get_data_clause(op) not in rule.clauses and not (isinstance(op, acc.CopyinOp) and is_implicit(op)):
        hint = " or specify original clause this operation was decomposed from" if rule.is_decomposed else ""
        raise create_input_error(
            op, f"data clause associated with {rule.display_name} operation must match its intent{hint}"
        )
    for var in groups.get("var", ()):
        if op.properties["varType"] == var.type and is_pointer_like(var.type):
            raise create_input_error(op, "varType must capture the element type of var")
        if var.type != op.acc_var.type and not isinstance(op, PrivatizingOp | acc.FirstprivateMapOp):
            raise create_input_error(op, "input and output types must match")
    if invalid_modifiers := get_modifiers(op) - rule.modifiers:
        message = f"invalid data clause modifiers: {format_modifiers(invalid_modifiers)}"
        raise create_input_error(op, message if rule.modifiers else "no data clause modifiers are allowed")
    if isinstance(op, PrivatizingOp):
        _verify_recipe_reference(op, rule.display_name)


def _verify_recipe_reference(op: PrivatizingOp, display_name: str) -> None:
    model = get_variable_model(op.var.type)
    if model is not None and model.is_mappable(op.var.type) and not isinstance(op, acc.ReductionOp):
        return  # a mappable type can generate its own recipe
    if op.recipe is None:
        raise create_op_error(op, f"recipe expected for {display_name}")
    if not isinstance(lookup_symbol(op, op.recipe), _RECIPES[type(op)]):
        raise create_op_error(
            op, f"expected symbol reference {format_attribute(op.recipe)} to point to a {display_name} declaration"
        )


@VERIFIERS.register(MapInfoOp.name)
def _verify_map_info(op: MapInfoOp) -> None:
    if op.var_type == op.var.type and is_pointer_like(op.var.type):
        raise create_op_error(op, "varType must capture the element type of var")
    if op.desc is not None and not op.desc_kind.data:
        raise create_op_error(op, "desc requires a descKind other than none")
    if op.bounds and "openacc" not in op.desc_kind.data:
        raise create_op_error(op, "bounds require descKind openacc")
    if op.size is not None and (get_constant_int(op.size) or 0) < -1:
        raise create_op_error(op, "size must be -1, 0, or a positive byte count")


@VERIFIERS.register(acc.DataBoundsOp.name)
def _verify_bounds(op: acc.DataBoundsOp) -> None:
    groups = get_operand_groups(op)
    if not groups["extent"] and not groups["upperbound"]:
        raise create_input_error(op, "expected extent or upperbound.")


def _verify_recipe_arguments(
    op: RecipeOp, region: Region, region_name: str, min_count: int, typed_count: int, expected: str
) -> None:
    """Verify that `region` has at least `min_count` arguments, the first `typed_count` of the recipe's type."""
    if region.first_block is None:
        raise create_op_error(op, f"expects non-empty {region_name} region")
    arguments = region.first_block.args
    if len(arguments) < min_count or any(
        argument.type != op.properties["type"] for argument in arguments[:typed_count]
    ):
        purpose = "reduction" if isinstance(op, acc.ReductionRecipeOp) else "privatization"
        raise create_op_error(op, f"expects {region_name} region {expected} of the {purpose} type")


@REGION_VERIFIERS.register(*get_op_names(RecipeOp))
def _verify_recipe(op: RecipeOp) -> None:
    _verify_recipe_arguments(op, op.init_region, "init", 1, 1, "first argument")
    if isinstance(op, acc.FirstprivateRecipeOp):
        _verify_recipe_arguments(op, op.copy_region, "copy", 2, 1, "with two arguments")
    if isinstance(op, acc.ReductionRecipeOp):
        _verify_recipe_arguments(op, op.combiner_region, "combiner", 2, 2, "with the first two arguments")
        for block in op.combiner_region.blocks:
            if isinstance(block.last_op, acc.YieldOp) and block.last_op.operand_types != (op.properties["type"],):
                raise create_op_error(op, "expects combiner region to yield a value of the reduction type")
    elif op.destroy_region.blocks:
        _verify_recipe_arguments(op, op.destroy_region, "destroy", 1, 1, "first argument")
