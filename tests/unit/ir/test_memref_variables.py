import subprocess

import pytest
from xdsl.dialects import arith, memref

from accforge.ir.builder import Builder
from accforge.ir.diagnostics import CompileError
from accforge.ir.dialects.acc.data import is_pointer_like
from accforge.ir.interfaces.types import VariableTypeCategory, get_type_bytes, get_variable_model
from accforge.ir.printer import print_module
from accforge.ir.reader import read_module
from accforge.ir.verifier import verify
from support.tools import find_llvm_tool

TO_LLVM = ["-expand-strided-metadata", "-lower-affine", "-convert-to-llvm", "-reconcile-unrealized-casts"]


def create_argument(type_):
    """A value of the type, a builder after it, and its module."""
    module = read_module(f"func.func @f(%x: {type_}) {{ return }}")
    block = module.body.block.first_op.body.block
    return block.args[0], Builder.before(block.last_op), module


@pytest.mark.parametrize(
    ("type_", "size"),
    [("i1", 1), ("i24", 4), ("index", 8), ("bf16", 2), ("complex<f64>", 16), ("vector<2x3xf32>", 32), ("none", None)],
)
def test_sizes_of_builtin_types(type_, size):
    assert get_type_bytes(create_argument(type_)[0].type) == size


@pytest.mark.parametrize(
    ("type_", "category", "size"),
    [
        ("memref<complex<f32>>", VariableTypeCategory.SCALAR, 8),
        ("memref<3x5xi16>", VariableTypeCategory.ARRAY, 30),
        ("memref<?xf32>", VariableTypeCategory.ARRAY, None),
        ("memref<4xf32, strided<[2]>>", VariableTypeCategory.ARRAY, None),
        ("memref<*xf32>", VariableTypeCategory.UNKNOWN, None),
    ],
)
def test_category_and_size(type_, category, size):
    value, _, _ = create_argument(type_)
    model = get_variable_model(value.type)
    assert is_pointer_like(value.type)
    assert (model.get_type_category(value), model.get_static_bytes(value.type)) == (category, size)


@pytest.mark.parametrize(
    ("type_", "on_heap"),
    [
        ("memref<f32>", False),
        ("memref<?x3xf32>", True),
        ("memref<?xf32, strided<[?], offset: ?>>", True),
        ("memref<3xf32, strided<[4], offset: 2>>", False),
    ],
)
def test_a_private_copy_has_the_type_of_its_original(type_, on_heap):
    value, builder, module = create_argument(type_)
    model = get_variable_model(value.type)
    copy = model.allocate_like(builder, value)
    model.emit_copy(builder, value, copy)
    verify(module)
    assert copy.type == value.type
    assert model.needs_free(value.type) == on_heap == any(isinstance(op, memref.AllocOp) for op in module.walk())


def test_an_unranked_memref_cannot_be_privatized():
    value, builder, _ = create_argument("memref<*xf32>")
    with pytest.raises(CompileError, match="privatizing a value of type") as exc_info:
        get_variable_model(value.type).allocate_like(builder, value)
    assert exc_info.value.kind == "unsupported"


@pytest.mark.parametrize(
    ("view", "type_", "start", "span"),
    [
        ("offset: [0], sizes: [4, 6], strides: [6, 1]", "memref<4x6xf32>", 0, 96),
        ("offset: [7], sizes: [2, 3], strides: [6, 1]", "memref<2x3xf32, strided<[6, 1], offset: 7>>", 28, 36),
        ("offset: [9], sizes: [3], strides: [-2]", "memref<3xf32, strided<[-2], offset: 9>>", 20, 20),
        ("offset: [0], sizes: [0, 3], strides: [6, 1]", "memref<0x3xf32, strided<[6, 1]>>", None, 0),
    ],
)
def test_byte_range_when_run(view, type_, start, span):
    module = read_module(f"""
        func.func @main() -> i64 {{
          %all = memref.alloca() : memref<24xf32>
          %base = memref.extract_aligned_pointer_as_index %all : memref<24xf32> -> index
          %view = memref.reinterpret_cast %all to {view} : memref<24xf32> to {type_}
          %answer = arith.index_cast %base : index to i64
          return %answer : i64
        }}""")
    _, base, viewed, result_cast, _ = module.body.block.first_op.body.block.ops
    builder = Builder.before(result_cast)
    address, size = get_variable_model(viewed.result.type).emit_byte_range(builder, viewed.result)
    offset = builder.emit_value(arith.SubiOp(address, base))
    thousands = builder.emit_value(arith.MuliOp(offset, builder.emit_constant(1000)))
    result_cast.operands[0] = size if start is None else builder.emit_value(arith.AddiOp(thousands, size))

    text = print_module(module)
    for command in ([find_llvm_tool("mlir-opt"), *TO_LLVM], [find_llvm_tool("mlir-runner"), "-entry-point-result=i64"]):
        text = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    assert int(text) == 1000 * (start or 0) + span
