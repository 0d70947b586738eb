"""Launch one emitted kernel on the emulator, with NumPy arrays for its memrefs."""

import struct

import numpy as np

from accforge.device.execute import execute

_FLOAT_TYPES = {"f16": np.float16, "f32": np.float32, "f64": np.float64}


def launch_kernel(module, kernel, arguments, *, grid=1, block=1, shared_bytes=None, **options):
    """Runs the kernel of this name (None: the only one) and returns the Execution. Raises RunError.

    Each array is copied to the device and back into itself; one that is given twice is one buffer. A number or bytes
    is passed by value. `options` are those of `execute`, such as `seed`.
    """
    [selected] = [item for item in module.kernels if kernel in (None, item.name, item.symbol)]
    assert len(arguments) == len(selected.parameters), (
        f"{selected.name} takes {[item.type for item in selected.parameters]}"
    )
    arrays = list({id(item): item for item in arguments if isinstance(item, np.ndarray)}.values())
    parameters = bytearray()
    pointers = []
    for parameter, value in zip(selected.parameters, arguments, strict=True):
        parameters += bytes(parameter.offset - len(parameters)) + _encode_argument(parameter, value)
        if isinstance(value, np.ndarray):
            pointers.append((parameter.offset, [id(item) for item in arrays].index(id(value))))

    shared = (selected.dynamic_shared_bytes or 0) if shared_bytes is None else shared_bytes
    sizes = ", ".join(map(str, (*_pad_to_3d(grid), *_pad_to_3d(block), shared)))
    host = _format_host_source(len(arrays), pointers, f'"{module.name}", "{selected.symbol}", {sizes}')
    execution = execute(host, [module], [*(item.tobytes() for item in arrays), bytes(parameters)], **options)
    for array, output in zip(arrays, execution.outputs, strict=True):
        array[...] = np.frombuffer(output, array.dtype).reshape(array.shape)
    return execution


def _pad_to_3d(sizes):
    return (*np.atleast_1d(sizes), 1, 1)[:3]


def _encode_argument(parameter, value):
    if isinstance(value, bytes):
        data = value
    elif parameter.kind == "memref":
        strides = [int(np.prod(value.shape[axis + 1 :])) for axis in range(value.ndim)]
        data = struct.pack(f"<{2 + 2 * value.ndim}q", 0, 0, *value.shape, *strides)
    elif parameter.kind == "pointer":
        data = bytes(8)
    elif parameter.kind == "integer":
        data = (int(value) % 256**parameter.size).to_bytes(parameter.size, "little")
    elif parameter.kind == "complex":
        data = np.array(value, f"c{parameter.size}").tobytes()
    else:
        data = _FLOAT_TYPES[parameter.type](value).tobytes()
    assert len(data) == parameter.size, f"{value!r} does not fit a parameter of type {parameter.type}"
    return data


def _format_host_source(array_count, pointers, launch_arguments):
    def format_data_call(function, flags, index):
        variable = f"accforge_input({index}), accforge_input_bytes({index})"
        return f'accforge_data_{function}({flags}, {variable}, ACCFORGE_SYNC, "array {index}", nullptr)'

    lines = [f"char *parameters = (char *)accforge_input({array_count});"]
    lines += [
        f"void *device{index} = {format_data_call('enter', 'ACCFORGE_TO_DEVICE', index)};"
        for index in range(array_count)
    ]
    lines += [f"memcpy(parameters + {offset}, &device{index}, 8);" for offset, index in pointers]
    lines += [f"accforge_argument_bytes(parameters, accforge_input_bytes({array_count}), 1);"]
    lines += [f"accforge_launch({launch_arguments}, ACCFORGE_SYNC, nullptr);"]
    for index in range(array_count):
        lines += [f"{format_data_call('exit', 'ACCFORGE_TO_HOST', index)};"]
        lines += [f"accforge_output(accforge_input({index}), accforge_input_bytes({index}));"]
    return "void accforge_main() {\n" + "\n".join(lines) + "\n}\n"
