"""Views, buffers, globals, loops, branches and calls, checked by their values."""

import numpy as np
import pytest

from support.kernels import format_constants, run_kernel

SOURCE = np.arange(24, dtype=np.int32).reshape(4, 6)

# The ops that make `%v` from `%m`, the type of `%v`, and the same view in NumPy.
VIEWS = {
    "subview": (
        "%v = memref.subview %m[%c1, 1] [2, %c3] [%c2, 2] : memref<?x6xi32> to {}",
        "memref<2x?xi32, strided<[?, 2], offset: ?>>",
        SOURCE[1::2, 1::2],
    ),
    "column": (
        "%v = memref.subview %m[0, 2] [4, 1] [1, 1] : memref<?x6xi32> to {}",
        "memref<4xi32, strided<[6], offset: 2>>",
        SOURCE[:, 2],
    ),
    "transposed": (
        """%v = memref.reinterpret_cast %m to offset: [%c0], sizes: [6, %c4], strides: [%c1, %c6]
             : memref<?x6xi32> to {}""",
        "memref<6x?xi32, strided<[?, ?], offset: ?>>",
        SOURCE.T,
    ),
    "collapsed": ("%v = memref.collapse_shape %m [[0, 1]] : memref<?x6xi32> into {}", "memref<?xi32>", SOURCE.ravel()),
    "expanded": (
        "%v = memref.expand_shape %m [[0], [1, 2]] output_shape [%c4, 2, 3] : memref<?x6xi32> into {}",
        "memref<?x2x3xi32>",
        SOURCE.reshape(4, 2, 3),
    ),
    "metadata": (
        """%base, %offset, %size:2, %stride:2 = memref.extract_strided_metadata %m
             : memref<?x6xi32> -> memref<i32>, index, index, index, index, index
           %v = memref.reinterpret_cast %base to offset: [%stride#1], sizes: [%size#0], strides: [%stride#0]
             : memref<i32> to {}""",
        "memref<?xi32, strided<[?], offset: ?>>",
        SOURCE[:, 1],
    ),
}


def test_views():
    types = ["memref<{}xi32>".format("x".join(map(str, expected.shape))) for _, _, expected in VIEWS.values()]
    parameters = ", ".join(f"%{name}: {type_}" for name, type_ in zip(VIEWS, types, strict=True))
    copies = "\n".join(
        f"scf.execute_region {{ {ops.format(view)}\n memref.copy %v, %{name} : {view} to {type_}\n scf.yield }}"
        for (name, (ops, view, _)), type_ in zip(VIEWS.items(), types, strict=True)
    )
    outputs = [np.zeros(expected.shape, np.int32) for _, _, expected in VIEWS.values()]
    kernel = (
        f"gpu.func @test(%m: memref<?x6xi32>, {parameters}) kernel {{ {format_constants(7)} {copies}\n gpu.return }}"
    )
    run_kernel(kernel, SOURCE.copy(), *outputs)
    for output, (name, (_, _, expected)) in zip(outputs, VIEWS.items(), strict=True):
        np.testing.assert_array_equal(output, expected, err_msg=name)


def test_buffers_keep_their_values_and_alignment():
    out = np.zeros(5, np.int64)
    run_kernel(
        f"""gpu.func @test(%out: memref<5xindex>, %n: index) kernel {{
              {format_constants(9)}
              %heap = memref.alloc(%n) {{alignment = 256}} : memref<?xindex>
              %first = memref.alloca(%n) : memref<?xindex>
              %second = memref.alloca(%n) : memref<?xindex>
              %bytes = memref.alloca() : memref<32xi8>
              %view = memref.view %bytes[%c8][%n] : memref<32xi8> to memref<?xindex>
              memref.store %c3, %heap[%c2] : memref<?xindex>
              memref.store %c4, %first[%c2] : memref<?xindex>
              memref.store %c5, %second[%c2] : memref<?xindex>
              memref.store %c6, %view[%c0] : memref<?xindex>
              %0 = memref.load %heap[%c2] : memref<?xindex>
              %1 = memref.load %first[%c2] : memref<?xindex>
              %byte = memref.load %bytes[%c8] : memref<32xi8>
              %2 = arith.index_cast %byte : i8 to index
              %3 = memref.dim %second, %c0 : memref<?xindex>
              %4 = memref.extract_aligned_pointer_as_index %heap : memref<?xindex> -> index
              {" ".join(f"memref.store %{i}, %out[%c{i}] : memref<5xindex>" for i in range(5))}
              memref.dealloc %heap : memref<?xindex>
              gpu.return
            }}""",
        out,
        3,
    )
    assert out[:4].tolist() == [3, 4, 6, 3]
    assert out[4] and out[4] % 256 == 0


def test_globals_start_with_their_initial_values():
    declared = {
        "3xf32": ("dense<[1.5, 0xFF800000, -0.0]>", np.float32([1.5, -np.inf, -0.0])),
        "2x2xi16": ("dense<-2>", np.full((2, 2), -2, np.int16)),
        "3xi1": ("dense<[true, false, true]>", np.array([True, False, True])),
        "2xindex": ("dense<[-1, 5]>", np.int64([-1, 5])),
        "2xcomplex<f64>": ("dense<[(1.0, 2.0), (3.0, 4.0)]>", np.array([1 + 2j, 3 + 4j])),
        "2xf64": ("dense<0.0>", np.zeros(2)),
    }
    globals_ = "\n".join(
        f"memref.global @g{i} : memref<{t}> = {text}" for i, (t, (text, _)) in enumerate(declared.items())
    )
    parameters = ", ".join(f"%out{i}: memref<{t}>" for i, t in enumerate(declared))
    copies = "\n".join(
        f"%{i} = memref.get_global @g{i} : memref<{t}>\n memref.copy %{i}, %out{i} : memref<{t}> to memref<{t}>"
        for i, t in enumerate(declared)
    )
    outputs = [np.ones_like(expected) for _, expected in declared.values()]
    run_kernel(f"{globals_}\n gpu.func @test({parameters}) kernel {{ {copies}\n gpu.return }}", *outputs)
    assert [output.tobytes() for output in outputs] == [expected.tobytes() for _, expected in declared.values()]


# The body of a function from `%n` to an index, and the same function in Python.
FUNCTIONS = {
    "swapping_loop": (
        """%r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %c1, %b = %c2) -> (index, index) {
             scf.yield %b, %a : index, index
           }
           return %r#0 : index""",
        lambda n: 1 + n % 2,
    ),
    "loop_to_the_end_of_its_type": (
        """%start = arith.index_cast %n : index to i8
           %stop = arith.constant 127 : i8
           %step = arith.constant 61 : i8
           %r = scf.for %i = %start to %stop step %step iter_args(%count = %c0) -> index : i8 {
             %next = arith.addi %count, %c1 : index
             scf.yield %next : index
           }
           return %r : index""",
        lambda n: len(range(n, 127, 61)),
    ),
    "halving": (
        """%r:2 = scf.while (%x = %n, %steps = %c0) : (index, index) -> (index, index) {
             %more = arith.cmpi ne, %x, %c0 : index
             scf.condition(%more) %steps, %x : index, index
           } do {
           ^bb0(%steps: index, %x: index):
             %half = arith.shrui %x, %c1 : index
             %next = arith.addi %steps, %c1 : index
             scf.yield %half, %next : index, index
           }
           return %r#0 : index""",
        int.bit_length,
    ),
    "choice": (
        """%r = scf.index_switch %n -> index
           case 2 { scf.yield %c5 : index }
           case 3 { scf.yield %c6 : index }
           default { scf.yield %n : index }
           return %r : index""",
        lambda n: {2: 5, 3: 6}.get(n, n),
    ),
    "reduction": (
        """%r = scf.parallel (%i, %j) = (%c0, %c1) to (%n, %c6) step (%c1, %c2) init (%c4) -> index {
             %product = arith.muli %i, %j : index
             scf.reduce(%product : index) {
             ^bb0(%a: index, %b: index):
               %sum = arith.addi %a, %b : index
               scf.reduce.return %sum : index
             }
           }
           return %r : index""",
        lambda n: 4 + 9 * sum(range(n)),
    ),
    "blocks_out_of_order": (
        """%r = scf.execute_region -> index {
             cf.br ^head(%c0, %c1, %n : index, index, index)
           ^done:
             scf.yield %sum : index
           ^never:
             scf.yield %c0 : index
           ^head(%a: index, %b: index, %left: index):
             %sum = arith.addi %a, %b : index
             %fewer = arith.subi %left, %c1 : index
             %flag = arith.index_cast %left : index to i32
             cf.switch %flag : i32, [default: ^head(%b, %sum, %fewer : index, index, index), 0: ^done]
           }
           return %r : index""",
        lambda n: [1, 2, 3, 5, 8, 13, 21, 34][n],
    ),
    "factorial": (
        """%stop = arith.cmpi eq, %n, %c0 : index
           cf.cond_br %stop, ^exit(%c1 : index), ^recur
         ^recur:
           %fewer, %same = func.call @"two results"(%n) : (index) -> (index, index)
           %inner = func.call @factorial(%fewer) : (index) -> index
           %product = arith.muli %inner, %same : index
           cf.br ^exit(%product : index)
         ^exit(%r: index):
           return %r : index""",
        lambda n: int(np.prod(range(1, n + 1))),
    ),
    "affine_map": (
        """%r = affine.apply affine_map<(i)[s] -> ((i - s) mod 3 + ((i - s) floordiv 2) * 10 + i ceildiv 4)>(%n)[%c5]
           return %r : index""",
        lambda n: (n - 5) % 3 + (n - 5) // 2 * 10 - (-n // 4),
    ),
    "descriptor_in_memory": (
        """%buffer = memref.alloca(%n) : memref<?xf32>
           %cell = memref.alloca() : memref<memref<?xf32>>
           memref.store %buffer, %cell[] : memref<memref<?xf32>>
           %same = memref.load %cell[] : memref<memref<?xf32>>
           %size = memref.dim %same, %c0 : memref<?xf32>
           %bits = builtin.unrealized_conversion_cast %size : index to f64
           %r = builtin.unrealized_conversion_cast %bits : f64 to index
           return %r : index""",
        lambda n: n,
    ),
    "library_call": (
        """%x = arith.constant 2.0 : f32
           %bits = arith.index_cast %n : index to i32
           %y = arith.sitofp %bits : i32 to f32
           %power = func.call @powf(%x, %y) : (f32, f32) -> f32
           %whole = arith.fptosi %power : f32 to i32
           %r = arith.index_cast %whole : i32 to index
           return %r : index""",
        lambda n: 2**n,
    ),
}


@pytest.fixture(scope="module")
def results():
    out = np.zeros((len(FUNCTIONS), 8), np.int64)
    functions = "\n".join(
        f"func.func @{name}(%n: index) -> index {{ {format_constants(7)} {body} }}"
        for name, (body, _) in FUNCTIONS.items()
    )
    calls = "\n".join(
        f"""%{row} = func.call @{name}(%n) : (index) -> index
            memref.store %{row}, %out[%c{row}, %n] : memref<?x8xindex>"""
        for row, name in enumerate(FUNCTIONS)
    )
    run_kernel(
        f"""{functions}
            func.func private @powf(f32, f32) -> f32
            func.func @"two results"(%n: index) -> (index, index) {{
              {format_constants(2)}
              %fewer = arith.subi %n, %c1 : index
              return %fewer, %n : index, index
            }}
            gpu.func @test(%out: memref<?x8xindex>) kernel {{
              {format_constants(len(FUNCTIONS))}
              %n = gpu.thread_id x
              {calls}
              gpu.return
            }}""",
        out,
        block=8,
    )
    return dict(zip(FUNCTIONS, out.tolist(), strict=True))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_control_flow(name, results):
    assert results[name] == [FUNCTIONS[name][1](n) for n in range(8)]
