"""The data environment of OpenACC 3.3, sections 2.6 and 2.7, through the runtime's C interface."""

from functools import partial

import numpy as np
import pytest

from support.native import capture_run_error, decode_outputs, run_host

KERNELS = """
    KERNEL twice(int *a) { AT(a + threadIdx.x) *= 2; }
    KERNEL twice_from(int *a, int first) { AT(a + first + threadIdx.x) *= 2; }
    struct Holder { int *data; int count; };
    KERNEL follow(Holder *h) { AT(AT(&h->data) + threadIdx.x) += AT(&h->count); AT(&h->count) = 9; }
    extern "C" { __device__ int table[2] = {5, 6}; }
    KERNEL bump() { AT(table + threadIdx.x) += 1; }
"""
DECLARATIONS = """
    #define TWICE(variable) PASS(variable), LAUNCH(twice, 1, sizeof variable / 4)
    #define PART(call, flags, array, first, count) \\
      (accforge_dimension(first, count, 4), call(flags, array, 4, SYNC, #array, HERE))
    struct Holder { int *data; int count; };
"""
run_with_kernels = partial(run_host, kernels=KERNELS, declarations=DECLARATIONS)


def test_only_the_outermost_region_copies():
    execution = run_with_kernels("""int a[2] = {1, 2};
        ENTER(IN, a); a[0] = 50; ENTER(IN, a); TWICE(a); EXIT(OUT, a); SHOW(a);
        EXIT(OUT, a); SHOW(a);""")
    assert decode_outputs(execution) == [[50, 2], [2, 4]]
    log = [(copy.direction, copy.bytes, copy.name, copy.position.line) for copy in execution.copies]
    assert log == [("to_device", 8, "a", 2), ("to_host", 8, "a", 3)]
    [launch] = execution.launches
    assert (launch.kernel, launch.grid, launch.block) == ("twice", (1, 1, 1), (2, 1, 1))
    assert str(launch.position) == "host.f90:2:7"


def test_structured_and_dynamic_counts_are_independent():
    assert decode_outputs(
        run_with_kernels("""int a = 1, present[4];
        ENTER(IN, a); EXIT(DYNAMIC | OUT, a); present[0] = accforge_is_present(&a, 4);
        for (int i = 0; i < 3; ++i) ENTER(DYNAMIC, a);
        TWICE(a); EXIT(OUT, a); present[1] = accforge_is_present(&a, 4);
        EXIT(DYNAMIC | OUT, a); present[2] = accforge_is_present(&a, 4); SHOW(a);
        EXIT(DYNAMIC | OUT | ACCFORGE_FINALIZE, a); present[3] = accforge_is_present(&a, 4); SHOW(a); SHOW(present);
        EXIT(DYNAMIC | OUT, a);""")
    ) == [[1], [2], [1, 1, 1, 0]]


def test_zero_always_update_and_no_create():
    assert decode_outputs(
        run_with_kernels("""int a[2] = {1, 2}, b = 3;
        ENTER(ACCFORGE_ZERO, a); UPDATE(OUT, a); SHOW(a);
        a[1] = 4; ENTER(IN | ACCFORGE_ALWAYS, a); TWICE(a); EXIT(OUT | ACCFORGE_ALWAYS, a); SHOW(a);
        int same[] = {ENTER(ACCFORGE_NO_CREATE, b) == &b, ENTER(ACCFORGE_NO_CREATE, a) == a,
                      accforge_device_address(ACCFORGE_IF_PRESENT, &b, 4, "b", HERE) == &b,
                      accforge_host_address(accforge_device_address(0, a + 1, 4, "a", HERE)) == a + 1};
        UPDATE(OUT | ACCFORGE_IF_PRESENT, b); SHOW(same);""")
    ) == [[0, 0], [0, 8], [1, 0, 1, 1]]


def test_a_section_keeps_the_arrays_subscripts():
    execution = run_with_kernels("""int a[6] = {1, 2, 3, 4, 5, 6};
        void *base = PART(accforge_data_enter, IN, a, 2, 3);
        accforge_argument_pointer(base); accforge_argument_integer(2, 4); LAUNCH(twice_from, 1, 3);
        PASS(a); accforge_argument_integer(4, 4); LAUNCH(twice_from, 1, 1);
        accforge_argument_pointer(ENTER(IN | ACCFORGE_IMPLICIT, a)); accforge_argument_integer(3, 4);
        LAUNCH(twice_from, 1, 1); EXIT(OUT | ACCFORGE_IMPLICIT, a); SHOW(a);
        PART(accforge_data_enter, ACCFORGE_PRESENT, a, 0, 0);
        PART(accforge_data_exit, OUT, a, 2, 3); SHOW(a);""")
    assert decode_outputs(execution) == [[1, 2, 3, 4, 5, 6], [1, 2, 6, 16, 20, 6]]


@pytest.mark.parametrize(("index", "offset"), [(0, -4), (6, 20)])
def test_elements_outside_section_are_not_mapped(index, offset):
    body = f"""alignas(64) int a[8]; PART(accforge_data_enter, 0, a, 1, 5);
        PASS(a); accforge_argument_integer({index}, 4); LAUNCH(twice_from, 1, 1);"""
    assert (
        f"out-of-bounds access: 4 bytes at offset {offset} of 'a', which has 20 bytes"
        in capture_run_error(run_with_kernels, body)[1]
    )


@pytest.mark.parametrize("device", ["emulator", "remote-emulator"])
def test_random_strided_sections_move_only_their_elements(device):
    rng = np.random.default_rng(5)
    whole = np.arange(5 * 6 * 7, dtype=np.int32).reshape(5, 6, 7)
    body, expected = ["static int a[210];"], []
    for _ in range(12):
        steps = rng.choice([-2, -1, 1, 1, 3], 3)
        index = tuple(slice(rng.integers(size), None, step) for size, step in zip(whole.shape, steps, strict=True))
        view = whole[index]
        section = "".join(f"accforge_dimension(0, {n}, {s});" for n, s in zip(view.shape, view.strides, strict=True))
        update = f'{section} accforge_update(%s, a + {view.flat[0]}, 4, SYNC, "a", HERE);'
        body.append(f"""for (int i = 0; i < 210; ++i) a[i] = i;
            ENTER(ACCFORGE_ZERO, a); {update % "IN"} TWICE(a); {update % "OUT"} SHOW(a); EXIT(OUT, a); SHOW(a);""")
        on_device = np.zeros_like(whole)
        on_device[index] = 2 * view
        expected += [(whole + on_device // 2).ravel().tolist(), on_device.ravel().tolist()]
    assert decode_outputs(run_with_kernels("\n".join(body), device=device)) == expected


def test_attach_counts_and_survives_updates():
    assert decode_outputs(
        run_with_kernels("""int a = 1; Holder h{&a, 10};
        ENTER(IN, h); ENTER(IN, a);
        for (int i = 0; i < 2; ++i) accforge_attach(&h.data, 8, SYNC, "h%data", HERE);
        accforge_detach(0, &h.data, SYNC, "h%data", HERE);
        h.count = 20; UPDATE(IN, h); PASS(h); LAUNCH(follow, 1, 1); UPDATE(OUT, h);
        int kept = h.data == &a; SHOW(kept); SHOW(h.count);
        accforge_detach(0, &h.data, SYNC, "h%data", HERE);
        EXIT(OUT, a); h.data = nullptr; EXIT(OUT, h); kept = h.data == &a; SHOW(kept); SHOW(a);""")
    ) == [[1], [9], [1], [21]]


def test_attaching_a_descriptor_sends_all_of_it():
    assert decode_outputs(
        run_with_kernels("""int a = 1; Holder h{&a, 10};
        ENTER(0, h); ENTER(IN, a); accforge_attach(&h, sizeof h, SYNC, "h", HERE);
        PASS(h); LAUNCH(follow, 1, 1); EXIT(OUT, a); SHOW(a);""")
    ) == [[11]]


@pytest.mark.parametrize("device", ["emulator", "remote-emulator"])
def test_a_declared_global_is_the_modules_symbol(device):
    body = """int t[2] = {1, 2};
        accforge_declare_global(0, t, 8, "m", "table", "t", HERE);
        ENTER(IN, t); LAUNCH(bump, 1, 2); EXIT(OUT, t); SHOW(t);
        int other; ENTER(DYNAMIC, other); accforge_shutdown(HERE); other = accforge_is_present(&other, 4); SHOW(other);
        TWICE(t); UPDATE(OUT, t); SHOW(t);"""
    assert decode_outputs(run_with_kernels(body, device=device)) == [[1, 2], [0], [12, 14]]


def test_private_copy_does_not_modify_variable():
    assert decode_outputs(
        run_with_kernels("""int a = 3, seen; ENTER(IN, a); a = 4;
        void *copy = accforge_private_copy(&a, 4, SYNC, "a", HERE);
        accforge_memcpy(&seen, copy, 4, SYNC, HERE); SHOW(seen);
        accforge_argument_pointer(copy); LAUNCH(twice, 1, 1); EXIT(OUT, a); SHOW(a);""")
    ) == [[4], [3]]


@pytest.mark.parametrize(("seed", "before_the_wait"), [(None, 4), (1, 1)])
def test_queues_are_ordered_and_seed_exposes_missing_wait(seed, before_the_wait):
    body = """int a = 1; accforge_set_default_async(7, HERE);
        accforge_data_enter(IN, &a, 4, 7, "a", HERE);
        PASS(a); LAUNCH_ON(ACCFORGE_ASYNC_DEFAULT, twice, 1, 1);
        accforge_wait(7, 2, HERE);
        PASS(a); LAUNCH_ON(2, twice, 1, 1);
        accforge_data_exit(OUT, &a, 4, 2, "a", HERE);
        int early = a; accforge_wait(2, SYNC, HERE); int late = a; SHOW(early); SHOW(late);"""
    assert decode_outputs(run_with_kernels(body, seed=seed)) == [[before_the_wait], [4]]


@pytest.mark.parametrize("device", ["emulator", "remote-emulator"])
def test_program_managed_device_memory(device):
    body = """int a[2] = {1, 2}, b[2] = {3, 4};
        int *d = (int *)accforge_allocate(8, "d", HERE), *e = (int *)accforge_allocate(8, "e", HERE);
        accforge_memset(d, 21, 4, 2, SYNC, HERE); accforge_memcpy(d, a, 4, SYNC, HERE);
        accforge_argument_pointer(d); LAUNCH(twice, 1, 2);
        accforge_memcpy(e, d, 8, SYNC, HERE); accforge_free(d, SYNC, HERE);
        accforge_map(a, e, 8, HERE); UPDATE(OUT, a); accforge_unmap(a, HERE); SHOW(a);
        accforge_host_register(b, 8, "b", HERE); accforge_argument_pointer(b + 1); LAUNCH(twice, 1, 1); SHOW(b);
        int *s = (int *)accforge_allocate_shared(4, "s", HERE); accforge_memset(s, 5, 4, 1, SYNC, HERE);
        accforge_argument_pointer(s); LAUNCH(twice, 1, 1); SHOW(*s); accforge_free(s, SYNC, HERE);"""
    assert decode_outputs(run_with_kernels(body, device=device)) == [[2, 42], [3, 8], [10]]


ERRORS = {
    "ENTER(ACCFORGE_PRESENT, a);": "'a' is not present on the device",
    "UPDATE(OUT, a);": "'a' is not present on the device",
    "PASS(a);": "'a' is not present on the device",
    "PART(accforge_data_enter, IN, a, 1, 2); ENTER(IN, a);": (
        "'a' is only partly present on the device: bytes 0 to 15 are needed, and 'a' was mapped with bytes 4 to 11"
    ),
    "PART(accforge_data_enter, IN, a, 0, 1LL << 62);": "the bounds of 'a' lie outside all memory",
    'accforge_memcpy(accforge_allocate(8, "d", HERE), a, 16, SYNC, HERE);': "out-of-bounds access: 16 bytes",
    "accforge_free(a, SYNC, HERE);": "this pointer is not a live device allocation",
    "ENTER(IN, a); accforge_unmap(a, HERE);": "this address was not mapped by acc_map_data",
    "accforge_wait(-9, SYNC, HERE);": "-9 is not a valid async argument",
    "accforge_set_device_number(3, HERE);": "there is no device 3",
}


@pytest.mark.parametrize("statement", ERRORS)
def test_errors_name_the_variable_and_its_line(statement):
    kind, text = capture_run_error(run_with_kernels, f"int a[4];\n{statement}", kernels=None)
    assert kind == "runtime"
    assert text.startswith(f"host.f90:2:7: {ERRORS[statement]}")
