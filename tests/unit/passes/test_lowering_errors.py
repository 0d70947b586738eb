"""Input that the lowering passes do not support is an error at its line."""

import pytest

from support.opt import get_opt_error

SEQ = "seq = [#acc.device_type<none>]"
INDEPENDENT = "independent = [#acc.device_type<none>]"
CONTROL = "control(%i : i32) = (%zero : i32) to (%n : i32) step (%n : i32)"


@pytest.mark.parametrize(
    ("flag", "header", "attributes", "message"),
    [
        ("--acc-loop-tiling", f"tile({{%zero : i32}}) {CONTROL}", SEQ, "tile size 0 must be positive"),
        ("--acc-loop-tiling=default-tile-size=0", f"tile({{%star : i32}}) {CONTROL}", SEQ, "must be positive"),
        ("--acc-loop-tiling", f"tile({{%wide : i64}}) {CONTROL}", SEQ, "(i64) is wider than loop IV type (i32)"),
        (
            "--acc-loop-tiling",
            f"tile({{%n : i32}}) {CONTROL}",
            f"{SEQ}, collapse = [1], collapseDeviceType = [#acc.device_type<none>]",
            "a tile clause combined with a collapse clause",
        ),
        ("--acc-loop-tiling", "tile({%n : i32})", f"{SEQ}, unstructured", "a loop without a trip count"),
        ("--acc-compute-lowering", CONTROL.replace("step (%n", "step (%zero"), SEQ, "must not be zero"),
        ("--acc-compute-lowering", f"gang({{dim=%n : i32}}) {CONTROL}", INDEPENDENT, "the constant 1, 2 or 3"),
    ],
)
def test_invalid_loop_is_rejected_at_its_line(flag, header, attributes, message):
    source = f"""func.func @f(%n: i32, %wide: i64) {{
      %zero = arith.constant 0 : i32
      %star = arith.constant -1 : i32
      acc.parallel {{
        acc.loop {header} {{
          acc.yield
        }} attributes {{{attributes}}}
        acc.yield
      }}
      return
    }}"""
    first_line = get_opt_error(source, flag).splitlines()[0]
    assert ":5:9: error: " in first_line
    assert message in first_line
