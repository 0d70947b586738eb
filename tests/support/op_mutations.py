"""Seeded changes to the ops of a module. They keep types and dominance, so most results verify."""

from xdsl.dialects.builtin import IntegerAttr

from accforge.ir.printer import PrintOptions, print_module
from accforge.ir.reader import read_module


def _iter_visible_values(op):
    """The values that are defined before the op, in its block and in the blocks around it."""
    while op.parent is not None:
        yield from op.parent.args
        earlier = op
        while (earlier := earlier.prev_op) is not None:
            yield from earlier.results
        op = op.parent_op()
        if op.name.endswith((".func", ".recipe")):
            return


def _rebind_operands(random, op, *, only_undefined):
    visible = list(_iter_visible_values(op))
    for index, value in enumerate(op.operands):
        candidates = [other for other in visible if other.type == value.type]
        if candidates and (value not in visible if only_undefined else random.random() < 0.5):
            op.operands[index] = random.choice(candidates)


def replace_operands(random, op, _other):
    _rebind_operands(random, op, only_undefined=False)


def erase_op(random, op, _other):
    for result in op.results:
        candidates = [value for value in _iter_visible_values(op) if value.type == result.type]
        if result.first_use is not None and not candidates:
            return
        if candidates:
            result.replace_all_uses_with(random.choice(candidates))
    if op.next_op is not None:
        op.parent.erase_op(op)


def clone_op(random, op, other):
    if op.next_op is not None:
        copy = op.clone()
        other.parent.insert_op_before(copy, other)
        _rebind_operands(random, copy, only_undefined=True)


def move_op(random, op, other):
    if not op.is_ancestor(other):
        clone_op(random, op, other)
        erase_op(random, op, other)


def mutate_property(random, op, other):
    """Remove a property, change its integer value, or copy it from `other`."""
    source = op if random.random() < 0.5 else other
    if not (names := sorted(set(source.properties) - {"operandSegmentSizes", "function_type", "sym_name"})):
        return
    value = source.properties[name := random.choice(names)]
    if isinstance(value, IntegerAttr):
        op.properties[name] = IntegerAttr(random.choice([0, 1, 2, 3, -1, 99, 1 << 30]), value.type, truncate_bits=True)
    elif source is op:
        del op.properties[name]
    elif source.name == op.name:
        op.properties[name] = value


MUTATIONS = [replace_operands, replace_operands, erase_op, clone_op, move_op, mutate_property]


def mutate_ops(random, text):
    module = read_module(text)
    for _ in range(random.choice([1, 1, 2, 3])):
        ops = list(module.walk())[1:]
        if not ops:
            break
        directives = [op for op in ops if op.name.startswith(("acc.", "gpu."))]
        op = random.choice(directives if directives and random.random() < 0.4 else ops)
        neighbors = ops[max(0, ops.index(op) - 15) : ops.index(op) + 25]
        random.choice(MUTATIONS)(random, op, random.choice(neighbors))
    return print_module(module, PrintOptions(generic=True))
