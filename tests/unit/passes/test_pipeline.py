import pytest

from accforge.ir.diagnostics import CompileError
from accforge.passes.driver import transform
from accforge.passes.driver_options import DriverOptions
from accforge.passes.manager.named_pipelines import NAMED_PIPELINES
from accforge.passes.manager.pipeline import build_pipeline
from accforge.passes.manager.registry import describe_passes, load_pass_class
from accforge.passes.manager.table import PASS_LOADERS

NESTED_MODULES = """
func.func @outer() {
  acc.serial { acc.yield }
  return
}
module @inner {
  func.func @nested() {
    acc.serial { acc.yield }
    return
  }
}
"""


def get_pipeline_error(pipeline):
    with pytest.raises(CompileError) as exc_info:
        build_pipeline(pipeline)
    [diagnostic] = exc_info.value.diagnostics
    return exc_info.value.kind, diagnostic.position.column, diagnostic.message


@pytest.mark.parametrize(
    ("pipeline", "left"),
    [
        ("", 2),
        ("builtin.module()", 2),
        ("builtin.module(func.func(acc-legalize-serial))", 1),
        ("builtin.module(any(acc-legalize-serial))", 1),
        ("builtin.module(builtin.module(func.func(acc-legalize-serial)))", 1),
        ("builtin.module(gpu.module(any(acc-legalize-serial)))", 2),
        (" acc-legalize-serial ,\n acc-implicit-data ", 0),
    ],
)
def test_nesting_chooses_the_ops(pipeline, left):
    assert transform(NESTED_MODULES, "a.mlir", pipeline).output.count("acc.serial") == left


@pytest.mark.parametrize(
    "options",
    ["default-tile-size=7 grouped", " grouped=1  default-tile-size='7' ", "grouped=True default-tile-size={7}"],
)
def test_options_reach_the_pass(options):
    [step] = build_pipeline(f"acc-loop-tiling{{{options}}}")
    assert (step.pass_.default_tile_size, step.pass_.grouped) == (7, True)


@pytest.mark.parametrize(
    ("pipeline", "column", "message"),
    [
        ("acc-implict-data", 1, "did you mean 'acc-implicit-data'?"),
        ("builtin.module(acc-to-gpus)", 16, "did you mean 'acc-to-gpu'?"),
        ("acc-loop-tiling{default-tile=3}", 17, "did you mean 'default-tile-size'?"),
        ("acc-loop-tiling{default-tile-size=big}", 17, "takes int, not 'big'"),
        ("acc-loop-tiling{device-type=amd}", 17, "nvidia"),
        ("acc-loop-tiling{grouped=maybe}", 17, "takes bool"),
        ("acc-partition-loops{x=1}", 21, "it takes none"),
        ("func.func(acc-implicit-data)", 11, "restricted to 'builtin.module'"),
        ("func.func(acc-to-gpu)", 11, "runs on 'builtin.module'"),
        ("builtin.module(acc-implicit-data", 33, "expected ')'"),
        ("acc-implicit-data,,", 19, "expected a pass"),
        ("acc-implicit-data)", 18, "found ')'"),
        ("acc-loop-tiling{grouped", 24, "expected an option name or '}'"),
        ("acc-loop-tiling{device-type='nvidia}", 29, "no closing '"),
        ("acc-loop-tiling(grouped)", 1, "options go in braces"),
    ],
)
def test_a_bad_pipeline_gets_a_located_error(pipeline, column, message):
    kind, actual_column, text = get_pipeline_error(pipeline)
    assert (kind, actual_column) == ("input", column)
    assert message in text


def test_nesting_has_a_limit():
    assert build_pipeline("any(" * 256 + ")" * 256) == ()
    assert get_pipeline_error("any(" * 257 + ")" * 257)[0] == "limit"


def test_steps_report_changed_flag():
    texts = []
    outcome = transform(
        NESTED_MODULES,
        "a.mlir",
        "acc-legalize-serial,acc-legalize-serial",
        on_step=lambda _, text: texts.append(text()),
    )
    assert [(step.pass_name, step.changed) for step in outcome.steps] == [
        ("acc-legalize-serial", True),
        ("acc-legalize-serial", False),
    ]
    assert texts == [outcome.output] * 2


def test_invalid_ir_is_attributed_to_its_pass(monkeypatch):
    def drop_terminator(self, function, report):
        function.body.block.erase_op(function.body.block.last_op)

    monkeypatch.setattr(load_pass_class("acc-legalize-serial"), "run", drop_terminator)
    outcome = transform(NESTED_MODULES, "a.mlir", "acc-legalize-serial")
    assert outcome.failure is not None
    assert outcome.diagnostics[-1].pass_name == "acc-legalize-serial"


def test_a_bad_part_does_not_stop_the_others():
    source = "func.func private @a()\n// -----\nwrong\n// ---------\n// -----\nfunc.func private @b()\n"
    outcome = transform(source, "a.mlir", "", DriverOptions(split_input_file=True))
    assert [part.failure for part in outcome.chunks] == [None, "input", None]
    assert outcome.diagnostics[0].position.line == 3
    assert "@a" in outcome.output and "@b" in outcome.output


def test_every_pass_describes_itself():
    described = {item.name: item for item in describe_passes()}
    assert set(described) == {*PASS_LOADERS, *NAMED_PIPELINES}
    for item in described.values():
        assert item.summary.endswith(".")
        assert all(option.description for option in item.options)
