"""Run either version of a kernel through accforge's runtime, on the emulator or a GPU, and check its answer."""

import re
from dataclasses import dataclass

import numpy as np
from xdsl.ir import BlockArgument

from accforge.codegen.host.main import require_passing_convention
from accforge.codegen.manifest import CudaModule, Kernel, LaunchConstraints
from accforge.device.compilers.selection import create_compiler
from accforge.device.execute import execute
from accforge.device.execution.results import DeviceName, Execution, Limits
from accforge.executor.run.arguments import Argument, collect_defined_functions, get_argument_name
from accforge.executor.run.json_arrays import Array
from accforge.executor.run.runner import lower_entry
from accforge.executor.run.values import from_output, to_buffer
from accforge.jobs.request import JobRequest
from kernels.problems import Problem
from kernels.sources import lower_generated_kernel, read_hand_written_source

_LIMITS = Limits(seconds=300, memory_bytes=8 << 30, output_bytes=4 << 30)
_SIGNATURE = re.compile(r"__global__ void (\w+)\(([^)]*)\)")


class ResultMismatchError(Exception):
    pass


@dataclass(frozen=True)
class Runner:
    device: DeviceName
    rounds: int

    def run_generated(self, name: str, problem: Problem) -> Execution:
        [entry] = collect_defined_functions([lower_generated_kernel(name)])
        values = problem.values | {"repeats": self.rounds}

        def build_argument(parameter: BlockArgument) -> Argument:
            label = str(get_argument_name(entry, parameter, JobRequest(source=name)))
            form, array = require_passing_convention(entry, parameter.type, label), _as_array(values[label])
            return Argument(form, form.compute_buffer_layout(array.shape), label, array)

        arguments = list(map(build_argument, entry.body.blocks[0].args))
        execution = self._execute(
            *lower_entry(entry, arguments), [to_buffer(item.array, item.buffer_layout) for item in arguments]
        )
        index = [item.name for item in arguments].index(problem.result)
        shape, data = execution.outputs[2 * index : 2 * index + 2]
        self._check_result(
            f"the generated {name}", problem, from_output(shape, data, arguments[index].convention.element)
        )
        return execution

    def run_hand_written(self, name: str, problem: Problem) -> Execution:
        source = read_hand_written_source(name)
        [(symbol, parameters)] = _SIGNATURE.findall(source)
        names = re.findall(r"(\w+)(?:,|$)", parameters)
        module = CudaModule("m", source, (Kernel(symbol, "m", symbol, None, (), 0, LaunchConstraints(), 0, None),), ())
        arrays = [value for parameter_name in names if isinstance(value := problem.values[parameter_name], np.ndarray)]
        host = self._generate_host_source(symbol, names, problem)
        execution = self._execute(host, [module], [array.tobytes("F") for array in arrays])
        template = _as_array(problem.values[problem.result])
        actual = np.frombuffer(execution.outputs[0], template.dtype).reshape(template.shape, order="F")
        self._check_result(f"the hand-written {name}", problem, actual)
        return execution

    def _generate_host_source(self, symbol: str, names: list[str], problem: Problem) -> str:
        arrays = [name for name in names if isinstance(problem.values[name], np.ndarray)]
        data = {name: f"accforge_input({index}), accforge_input_bytes({index})" for index, name in enumerate(arrays)}

        def format_argument_call(name: str) -> str:
            if name in arrays:
                return f"accforge_argument_pointer(device_{name});"
            value = problem.values[name]
            return f"accforge_argument_{f'integer({value}, 4)' if isinstance(value, int) else f'f64({value})'};"

        sync, sizes = "ACCFORGE_SYNC", ", ".join(map(str, (*problem.grid, *problem.block)))
        lines = [
            *(
                f'void *device_{item} = accforge_data_enter(ACCFORGE_TO_DEVICE, {data[item]}, {sync}, "{item}", 0);'
                for item in data
            ),
            f"for (int round = 0; round < {self.rounds}; ++round) {{",
            *map(format_argument_call, names),
            f'accforge_launch("m", "{symbol}", {sizes}, 0, {sync}, 0); }}',
            f'accforge_update(ACCFORGE_TO_HOST, {data[problem.result]}, {sync}, "{problem.result}", 0);',
            f"accforge_output({data[problem.result]});",
        ]
        return "void accforge_main() {\n" + "\n".join(lines) + "\n}\n"

    def _execute(self, host: str, modules: list[CudaModule], inputs: list[bytes]) -> Execution:
        return execute(host, modules, inputs, device=self.device, limits=_LIMITS, compiler=create_compiler("nvrtc"))

    def _check_result(self, description: str, problem: Problem, actual: Array) -> None:
        expected = problem.expected(self.rounds)
        tolerance = np.sqrt(np.finfo(actual.dtype).eps) * np.abs(expected).max() if actual.dtype.kind == "f" else 0
        error = np.abs((actual[: len(expected)] if actual.ndim else actual) - expected).max()
        if not error <= tolerance:
            raise ResultMismatchError(f"{description} differs from NumPy by {error:g}")


def _as_array(value: Array | int | float) -> Array:
    return np.asarray(value, np.int32 if isinstance(value, int) else None)
