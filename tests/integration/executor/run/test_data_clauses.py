"""Each rule of the data clauses, by the values that it leaves on the host."""

import pytest

from support.run import run_expecting_failure, run_program

M = "memref<?xi32>"
START = [1, 2, 3, 4]
DOUBLED = [2, 4, 6, 8]


def format_program(*body):
    lines = "\n".join(body)
    return f"""func.func @f(%a: {M}, %c: i1) {{
  %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index  %n = memref.dim %a, %c0 : {M}  %q = arith.constant 5 : i32
{lines}
  return
}}"""


def format_entry_op(op, result, extra="", attributes=""):
    return f'{result} = acc.{op} varPtr(%a : {M}) {extra} -> {M} {{name = "a"{attributes and ", "}{attributes}}}'


def format_exit_op(op, value, extra="", attributes=""):
    target = f"to varPtr(%a : {M})" if op in ("copyout", "update_host") else ""
    return f"acc.{op} accPtr({value} : {M}) {extra} {target} {{{attributes}}}"


def format_data_operands(*values):
    return f"dataOperands({', '.join(values)} : {', '.join([M] * len(values))})"


def format_doubling_kernel(clauses="", lower="%c0", upper="%n", array="%a"):
    return f"""acc.parallel {clauses} {{
    acc.loop gang vector control(%i : index) = ({lower} : index) to ({upper} : index) step (%c1 : index) {{
      %x = memref.load {array}[%i] : {M}
      %y = arith.addi %x, %x : i32
      memref.store %y, {array}[%i] : {M}
      acc.yield
    }} attributes {{independent = [#acc.device_type<none>]}}
    acc.yield
  }}"""


def format_data_region(value, *body, clauses=""):
    return "\n".join([f"acc.data {clauses} {format_data_operands(value)} {{", *body, "acc.terminator }"])


def format_enter_data(value, clauses="", extra=""):
    return (
        f"{format_entry_op('copyin', value, extra, 'structured = false')} acc.enter_data {clauses} "
        f"{format_data_operands(value)}"
    )


def format_exit_data(value, clauses="", attributes="", op="copyout", extra=""):
    lookup = format_entry_op("getdeviceptr", value, extra, f"dataClause = #acc<data_clause acc_{op}>")
    return (
        f"{lookup} acc.exit_data {clauses} {format_data_operands(value)} {attributes} "
        f"{format_exit_op(op, value, extra)}"
    )


def format_update_host(value, clauses="", attributes="", extra=""):
    lookup = format_entry_op("getdeviceptr", value, extra)
    return (
        f"{lookup} acc.update {clauses} {format_data_operands(value)} {attributes} "
        f"{format_exit_op('update_host', value, extra)}"
    )


def run_and_read_array(*body, condition=True, **options):
    return run_program(format_program(*body), "f", [START, condition], **options).args[0].tolist()


COPY = "dataClause = #acc<data_clause acc_copy>"
SET_FIRST = f"memref.store %q, %a[%c0] : {M}"
MIDDLE = "%b = acc.bounds lowerbound(%c1 : index) upperbound(%c2 : index)"
RULES = {
    "copyin does not copy back": (
        START,
        format_entry_op("copyin", "%d"),
        format_data_region("%d", format_doubling_kernel()),
        format_exit_op("delete", "%d"),
    ),
    "only the last exit copies": (
        START,
        format_enter_data("%d"),
        format_enter_data("%e"),
        format_doubling_kernel(),
        format_exit_data("%x"),
    ),
    "two exits end two entries": (
        DOUBLED,
        format_enter_data("%d"),
        format_enter_data("%e"),
        format_doubling_kernel(),
        format_exit_data("%x"),
        format_exit_data("%y"),
    ),
    "finalize ends all entries": (
        DOUBLED,
        format_enter_data("%d"),
        format_enter_data("%e"),
        format_doubling_kernel(),
        format_exit_data("%x", "", "attributes {finalize}"),
    ),
    "exit data leaves the structured count": (
        *(START, format_entry_op("copyin", "%d")),
        *(
            format_data_region("%d", format_doubling_kernel(), format_exit_data("%x", "", "attributes {finalize}")),
            format_exit_op("delete", "%d"),
        ),
    ),
    "present data is not copied in again": (
        DOUBLED,
        format_enter_data("%d"),
        SET_FIRST,
        format_enter_data("%e"),
        format_doubling_kernel(),
        format_update_host("%u"),
    ),
    "update device": (
        *(
            [10, 4, 6, 8],
            format_enter_data("%d"),
            SET_FIRST,
            format_entry_op("update_device", "%u"),
            f"acc.update {format_data_operands('%u')}",
        ),
        *(format_doubling_kernel(), format_exit_data("%x")),
    ),
    "if_present": (START, format_update_host("%u", "", "attributes {ifPresent}")),
    "exit data on absent data": (START, format_exit_data("%x")),
    "no_create uses present data": (
        *(
            DOUBLED,
            format_enter_data("%d"),
            format_entry_op("nocreate", "%e"),
            format_doubling_kernel(format_data_operands("%e")),
        ),
        *(format_exit_op("delete", "%e", "", "dataClause = #acc<data_clause acc_no_create>"), format_exit_data("%x")),
    ),
    "no_create allows absent data": (
        START,
        format_entry_op("nocreate", "%e"),
        format_doubling_kernel(format_data_operands("%e"), upper="%c0"),
    ),
    "zero": (
        *([0] * 4, format_entry_op("create", "%d", "", "modifiers = #acc<data_clause_modifier zero>")),
        *(format_data_region("%d"), format_exit_op("copyout", "%d")),
    ),
    "always": (
        *([10, 4, 6, 8], format_enter_data("%e"), SET_FIRST),
        format_entry_op("copyin", "%d", "", f"{COPY}, modifiers = #acc<data_clause_modifier always>"),
        *(
            format_doubling_kernel(format_data_operands("%d")),
            format_exit_op("copyout", "%d", "", f"{COPY}, modifiers = #acc<data_clause_modifier always>"),
        ),
    ),
    "a section": (
        *([1, 4, 6, 4], MIDDLE, format_entry_op("copyin", "%d", "bounds(%b)", COPY)),
        *(
            format_doubling_kernel(format_data_operands("%d"), "%c1", "%c3"),
            format_exit_op("copyout", "%d", "bounds(%b)", COPY),
        ),
    ),
    "an implicit clause finds a section": (
        *([1, 4, 6, 4], MIDDLE, format_enter_data("%d", extra="bounds(%b)")),
        *(format_doubling_kernel("", "%c1", "%c3"), format_exit_data("%x", extra="bounds(%b)")),
    ),
    "a strided update": (
        *([1, 4, 3, 8], "%b = acc.bounds lowerbound(%c1 : index) upperbound(%c3 : index) stride(%c2 : index)"),
        *(format_enter_data("%d"), format_doubling_kernel(), format_update_host("%u", extra="bounds(%b)")),
    ),
    "two constructs share an operand": (
        *(
            [4, 8, 12, 16],
            format_entry_op("copyin", "%d", "", COPY),
            format_doubling_kernel(format_data_operands("%d")),
            format_doubling_kernel(format_data_operands("%d")),
        ),
        format_exit_op("copyout", "%d", "", COPY),
    ),
    "copyin with copyout is copy": (
        *(
            DOUBLED,
            format_entry_op("create", "%o", "", "dataClause = #acc<data_clause acc_copyout>"),
            format_entry_op("copyin", "%d"),
        ),
        *(
            format_doubling_kernel(format_data_operands("%o", "%d")),
            format_exit_op("copyout", "%o"),
            format_exit_op("delete", "%d"),
        ),
    ),
    "use_device feeds deviceptr": (
        *(
            DOUBLED,
            format_enter_data("%d"),
            format_entry_op("use_device", "%u"),
            f"acc.host_data {format_data_operands('%u')} {{",
        ),
        *(
            f"%p = acc.deviceptr varPtr(%u : {M}) -> {M}",
            format_doubling_kernel(format_data_operands("%p"), array="%p"),
            "acc.terminator }",
        ),
        format_exit_data("%x"),
    ),
    "declare": (
        *(
            START,
            format_entry_op("copyin", "%d"),
            f"%t = acc.declare_enter {format_data_operands('%d')}",
            format_doubling_kernel(),
        ),
        *(f"acc.declare_exit token(%t) {format_data_operands('%d')}", format_exit_op("delete", "%d")),
    ),
    "shutdown releases data": (
        [10, 4, 6, 8],
        "acc.init",
        format_enter_data("%d"),
        "acc.shutdown",
        SET_FIRST,
        format_doubling_kernel(),
    ),
}


@pytest.mark.parametrize("rule", RULES)
def test_data_clause_rule(rule):
    expected, *body = RULES[rule]
    assert run_and_read_array(*body) == expected


CONDITIONAL = {
    "data": (
        START,
        DOUBLED,
        format_entry_op("copyin", "%d"),
        format_data_region("%d", format_doubling_kernel(), clauses="if(%c)"),
        format_exit_op("delete", "%d"),
    ),
    "enter data": (START, DOUBLED, format_enter_data("%d", "if(%c)"), format_doubling_kernel()),
    "exit data": (DOUBLED, START, format_enter_data("%d"), format_doubling_kernel(), format_exit_data("%x", "if(%c)")),
    "update": (DOUBLED, START, format_enter_data("%d"), format_doubling_kernel(), format_update_host("%u", "if(%c)")),
}


@pytest.mark.parametrize("directive", CONDITIONAL)
@pytest.mark.parametrize("pipeline", ["acc-to-gpu", "convert-openacc-to-scf,acc-to-gpu"])
def test_clauses_obey_the_if_of_their_directive(directive, pipeline):
    if_true, if_false, *body = CONDITIONAL[directive]
    assert [run_and_read_array(*body, condition=condition, pipeline=pipeline) for condition in (True, False)] == [
        if_true,
        if_false,
    ]


@pytest.mark.parametrize(
    ("wait", "first"), [("", 2), ("acc.wait(%q : i32)", 5), ("acc.wait", 5), ("acc.wait(%c1 : index)", 2)]
)
def test_async_copy_completes_at_wait_for_its_queue(wait, first):
    queue = "async(%q : i32)"
    assert run_and_read_array(
        format_enter_data("%d"), format_doubling_kernel(queue), format_exit_data("%x", queue), wait, SET_FIRST, seed=1
    ) == [first, 4, 6, 8]


def test_a_wait_clause_and_the_default_queue():
    body = (
        format_enter_data("%d"),
        "acc.set default_async(%q : i32)",
        format_doubling_kernel("async"),
        format_update_host("%u", "wait({%q : i32})"),
    )
    assert run_and_read_array(*body, seed=1) == DOUBLED


@pytest.mark.parametrize(
    ("message", "body"),
    [
        ("'a' is not present", [format_entry_op("present", "%d"), format_data_region("%d")]),
        ("'a' is not present", [format_update_host("%u")]),
        (
            "'a' is not present",
            [format_entry_op("use_device", "%u"), f"acc.host_data {format_data_operands('%u')} {{ acc.terminator }}"],
        ),
        (
            "'a' is only partly present",
            [f"{MIDDLE} {format_enter_data('%d', extra='bounds(%b)')} {format_enter_data('%e')}"],
        ),
        (
            "'a' is out of bounds",
            [f"%b = acc.bounds upperbound(%n : index) {format_enter_data('%d', extra='bounds(%b)')}"],
        ),
        ("no device 5", ["acc.set device_num(%q : i32)"]),
    ],
)
def test_errors_name_the_variable_and_the_line(message, body):
    kind, error = run_expecting_failure(format_program(*body), "f", [START, True])
    assert (kind, error.line) == ("runtime", 4)
    assert message in error.message


def test_the_first_bound_of_a_memref_is_its_last_dimension():
    source = """func.func @f(%a: memref<3x?xi32>) {
      %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %c2 = arith.constant 2 : index
      %columns = acc.bounds lowerbound(%c1 : index) extent(%c2 : index)
      %rows = acc.bounds lowerbound(%c2 : index) upperbound(%c2 : index)
      %d = acc.create varPtr(%a : memref<3x?xi32>) bounds(%columns, %rows) -> memref<3x?xi32>
        {dataClause = #acc<data_clause acc_copyout_zero>}
      acc.data dataOperands(%d : memref<3x?xi32>) { acc.terminator }
      acc.copyout accPtr(%d : memref<3x?xi32>) bounds(%columns, %rows) to varPtr(%a : memref<3x?xi32>)
      return
    }"""
    assert run_program(source, "f", [[START] * 3]).args[0].tolist() == [START, START, [1, 0, 0, 4]]


def test_a_global_that_a_routine_uses_is_copied_like_any_variable():
    source = """memref.global "private" @g : memref<i32> = dense<1>
    func.func @bump() {
      %g = memref.get_global @g : memref<i32>
      %x = memref.load %g[] : memref<i32>
      %y = arith.muli %x, %x : i32
      memref.store %y, %g[] : memref<i32>
      return
    }
    func.func @f(%v: i32) -> i32 {
      %g = memref.get_global @g : memref<i32>
      memref.store %v, %g[] : memref<i32>
      acc.serial {
        func.call @bump() : () -> ()
        acc.yield
      }
      %x = memref.load %g[] : memref<i32>
      return %x : i32
    }"""
    assert run_program(source, "f", [7]).results == [49]


def test_a_declared_global_keeps_its_device_value_until_an_update():
    source = """memref.global "private" @g : memref<i32> = dense<3>
      {acc.declare = #acc.declare<dataClause = acc_copyin>}
    acc.global_ctor @start {
      %g = memref.get_global @g : memref<i32>
      %d = acc.copyin varPtr(%g : memref<i32>) -> memref<i32> {structured = false}
      acc.declare_enter dataOperands(%d : memref<i32>)
      acc.terminator
    }
    func.func @f(%v: i32) -> (i32, i32) {
      %g = memref.get_global @g : memref<i32>
      memref.store %v, %g[] : memref<i32>
      acc.serial {
        %own = memref.get_global @g : memref<i32>
        %x = memref.load %own[] : memref<i32>
        %y = arith.muli %x, %x : i32
        memref.store %y, %own[] : memref<i32>
        acc.yield
      }
      %before = memref.load %g[] : memref<i32>
      %u = acc.getdeviceptr varPtr(%g : memref<i32>) -> memref<i32>
      acc.update dataOperands(%u : memref<i32>)
      acc.update_host accPtr(%u : memref<i32>) to varPtr(%g : memref<i32>)
      %after = memref.load %g[] : memref<i32>
      return %before, %after : i32, i32
    }"""
    assert run_program(source, "f", [7]).results == [7, 9]


def test_a_memref_in_a_memref_is_attached_and_detached():
    container_type = f"memref<{M}>"
    body = f"""%h = memref.alloca() : {container_type}  memref.store %a, %h[] : {container_type}
      {format_enter_data("%d")}
      %dh = acc.copyin varPtr(%h : {container_type}) -> {container_type} {{{COPY}}}
      %attached = acc.attach varPtr(%h : {container_type}) -> {container_type}
      acc.serial dataOperands(%attached, %dh : {container_type}, {container_type}) {{
        %inner = memref.load %dh[] : {container_type}
        memref.store %q, %inner[%c1] : {M}
        acc.yield
      }}
      acc.copyout accPtr(%dh : {container_type}) to varPtr(%h : {container_type}) {{{COPY}}}
      acc.detach accPtr(%attached : {container_type})
      {format_exit_data("%x")}
      %back = memref.load %h[] : {container_type}  memref.store %q, %back[%c3] : {M}"""
    assert run_and_read_array(body) == [1, 5, 3, 5]
