"""Programs written by hand in the `gpu` dialect."""

from support.run import run_expecting_failure, run_program

M = "memref<?xi32>"
SHARED = "#gpu.address_space<workgroup>"


def format_program(body):
    return f"""func.func @f(%a: {M}) {{
      %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %n = memref.dim %a, %c0 : {M}
      {body}
      return
    }}"""


def format_reverse_launch(array):
    return f"""%bytes = arith.constant 64 : i32
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
          threads(%i, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) dynamic_shared_memory_size %bytes {{
        %raw = gpu.dynamic_shared_memory : memref<?xi8, {SHARED}>
        %tile = memref.view %raw[%c0][] : memref<?xi8, {SHARED}> to memref<16xi32, {SHARED}>
        %x = memref.load {array}[%i] : {M}
        memref.store %x, %tile[%i] : memref<16xi32, {SHARED}>
        gpu.barrier
        %last = arith.subi %n, %c1 : index  %j = arith.subi %last, %i : index
        %y = memref.load %tile[%j] : memref<16xi32, {SHARED}>
        memref.store %y, {array}[%i] : {M}
        gpu.terminator
      }}"""


def run_body(body):
    return run_program(format_program(body), "f", [[1, 2, 3, 4]], pipeline="", seed=1).args[0].tolist()


def test_device_memory_with_async_tokens():
    body = f"""%t0 = gpu.wait async
      %d, %t1 = gpu.alloc async [%t0] (%n) : {M}
      %t2 = scf.for %k = %c0 to %c1 step %c1 iter_args(%t = %t1) -> !gpu.async.token {{
        %copied = gpu.memcpy async [%t] %d, %a : {M}, {M}
        scf.yield %copied : !gpu.async.token
      }}
      gpu.wait [%t2]
      {format_reverse_launch("%d")}
      %odd = memref.subview %d[1] [2] [2] : {M} to memref<2xi32, strided<[2], offset: 1>>
      %seven = arith.constant -7 : i32
      gpu.memset %odd, %seven : memref<2xi32, strided<[2], offset: 1>>, i32
      gpu.memcpy %a, %d : {M}, {M}
      gpu.dealloc %d : {M}"""
    assert run_body(body) == [4, -7, 2, -7]


def test_registered_host_memory():
    cast = f"%u = memref.cast %a : {M} to memref<*xi32>"
    register, unregister = (f"gpu.host_{verb} %u : memref<*xi32>" for verb in ("register", "unregister"))
    assert run_body(f"{cast} {register} {format_reverse_launch('%a')} {unregister}") == [4, 3, 2, 1]


def test_host_shared_memory():
    body = f"%d = gpu.alloc host_shared (%n) : {M} memref.copy %a, %d : {M} to {M} {format_reverse_launch('%d')}"
    assert run_body(f"{body} memref.copy %d, %a : {M} to {M}") == [4, 3, 2, 1]


def test_the_arguments_of_other_kernels_are_not_looked_up():
    mapped = f"%d = acc.copyin varPtr(%a : {M}) -> {M} acc.enter_data dataOperands(%d : {M})"
    kind, error = run_expecting_failure(
        format_program(f"{mapped} {format_reverse_launch('%a')}"), "f", [[1]], pipeline=""
    )
    assert (kind, error.line) == ("runtime", 8)
    assert "host" in error.message


def test_copy_operands_must_have_same_shape():
    kind, error = run_expecting_failure(
        format_program(f"%d = gpu.alloc (%c1) : {M} gpu.memcpy %d, %a : {M}, {M}"), "f", [[1, 2]]
    )
    assert (kind, error.line, error.message) == (
        "runtime",
        3,
        "the source and destination of 'gpu.memcpy' differ in shape",
    )
