"""The syntax of compute, data and atomic constructs, and of executable directives."""

from xdsl.dialects import acc
from xdsl.ir import Block

from accforge.ir.asm.format.directives import OperationState, RegionVariable
from accforge.ir.asm.parser import IRParser
from accforge.ir.dialects.acc.compute_ops import KernelEnvironmentOp
from accforge.ir.dialects.acc.syntax.format import (
    ASYNC_CLAUSE,
    TOKEN_TYPE,
    create_implicit_region,
    define_format,
    format_clause,
)


class _NonEmptyRegion(RegionVariable):
    def parse(self, parser: IRParser, state: OperationState) -> None:
        super().parse(parser, state)
        if not state.regions[-1].blocks:
            state.regions[-1].add_block(Block())


_IF = "`if` `(` $if_cond `)`"
_WAIT = "`wait` `` custom<Wait>()"
_DATA_OPERANDS = format_clause("dataOperands", "data_clause_operands")
_FIRSTPRIVATE = format_clause("firstprivate", "firstprivate_operands")
_PRIVATE = format_clause("private", "private_operands")
_REDUCTION = format_clause("reduction", "reduction_operands")
_COMBINED = "oilist(`combined` `(` `loop` `)` $combined)"
_COMPUTE_BODY = "$region `` custom<Keywords>($selfAttr, $defaultAttr) attr-dict-with-keyword"

define_format(
    [acc.ParallelOp, acc.KernelsOp],
    f"""{_COMBINED}
    oilist({_DATA_OPERANDS} | {ASYNC_CLAUSE} | {_FIRSTPRIVATE} | `num_gangs` `` custom<NumGangs>()
      | `num_workers` `` custom<NumWorkers>() | {_PRIVATE} | `vector_length` `` custom<VectorLength>()
      | {_WAIT} | `self` `(` $self_cond `)` | {_IF} | {_REDUCTION})
    {_COMPUTE_BODY}""",
)
define_format(
    [acc.SerialOp],
    f"""{_COMBINED}
    oilist({_DATA_OPERANDS} | {ASYNC_CLAUSE} | {_FIRSTPRIVATE} | {_PRIVATE}
      | {_WAIT} | `self` `(` $self_cond `)` | {_IF} | {_REDUCTION})
    {_COMPUTE_BODY}""",
)
define_format(
    [KernelEnvironmentOp],
    f"""oilist({_DATA_OPERANDS} | {ASYNC_CLAUSE} | `wait_devnum` `(` custom<EnvironmentDevnum>() `)`
      | `wait` `` custom<EnvironmentWait>())
    $region attr-dict""",
    region=_NonEmptyRegion(prints_empty_block=False),
)
define_format(
    [acc.DataOp],
    f"""oilist({_IF} | {ASYNC_CLAUSE} | {_DATA_OPERANDS} | {_WAIT})
    $region `` custom<Keywords>($defaultAttr) attr-dict-with-keyword""",
)
define_format(
    [acc.HostDataOp], f"oilist({_IF} | {_DATA_OPERANDS}) $region `` custom<Keywords>($ifPresent) attr-dict-with-keyword"
)
define_format([acc.DeclareOp], f"oilist({_DATA_OPERANDS}) $region attr-dict-with-keyword")
define_format([acc.TerminatorOp], "attr-dict")
define_format([acc.YieldOp], "attr-dict ($arguments^ `:` type($arguments))?")

_SINGLE_ASYNC = "`async` `` custom<OperandsOrUnit>($async_operand, $async)"
_WAIT_DEVNUM = format_clause("wait_devnum")
_DEVICE_NUM = format_clause("device_num")
_UNSTRUCTURED = f"""oilist({_IF} | {_SINGLE_ASYNC} | {_WAIT_DEVNUM}
    | `wait` `` custom<OperandsOrUnit>($wait_operands, $wait) | {_DATA_OPERANDS})"""

define_format([acc.EnterDataOp], f"{_UNSTRUCTURED} attr-dict-with-keyword")
define_format([acc.ExitDataOp], f"{_UNSTRUCTURED} `` custom<Keywords>($finalize) attr-dict-with-keyword")
define_format(
    [acc.UpdateOp],
    f"""oilist({_IF} | {ASYNC_CLAUSE} | {_WAIT} | {_DATA_OPERANDS})
    `` custom<Keywords>($ifPresent) attr-dict-with-keyword""",
)
define_format(
    [acc.WaitOp],
    f"""(`(` $wait_operands^ `:` type($wait_operands) `)`)?
    oilist({_SINGLE_ASYNC} | {_WAIT_DEVNUM} | {_IF}) attr-dict-with-keyword""",
)
define_format(
    [acc.InitOp, acc.ShutdownOp],
    f"oilist({_DEVICE_NUM} | {_IF}) `` custom<Keywords>($device_types) attr-dict-with-keyword",
)
define_format(
    [acc.SetOp],
    f"""oilist({format_clause("default_async")} | {_DEVICE_NUM} | {_IF})
    `` custom<Keywords>($device_type) attr-dict-with-keyword""",
)
define_format([acc.DeclareEnterOp], f"oilist({_DATA_OPERANDS}) attr-dict-with-keyword", result_type=TOKEN_TYPE)
define_format([acc.DeclareExitOp], f"oilist(`token` `(` $token `)` | {_DATA_OPERANDS}) attr-dict-with-keyword")

define_format(
    [acc.AtomicReadOp],
    f"oilist({_IF}) $v `=` $x `:` custom<AddressType>($v) `,` custom<AddressType>($x) `,` $element_type attr-dict",
)
define_format([acc.AtomicWriteOp], f"oilist({_IF}) $x `=` $expr `:` custom<AddressType>($x) `,` type($expr) attr-dict")
define_format(
    [acc.AtomicUpdateOp],
    f"oilist({_IF}) $x `:` custom<AddressType>($x) $region attr-dict",
    region=create_implicit_region(acc.YieldOp),
)
define_format(
    [acc.AtomicCaptureOp], f"oilist({_IF}) $region attr-dict", region=create_implicit_region(acc.TerminatorOp)
)
