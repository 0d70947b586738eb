"""The extra inputs for linking host objects into an executable: the embedded device code and the runtime library."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from accforge.codegen.escaping import to_string_literal
from accforge.codegen.manifest import CudaModule, DeviceGlobal, Kernel
from accforge.device.build import toolchain

_CPU_IMAGES = ("emulator_image", "host_image")
_LINKER_FLAGS = (f"-Wl,--dynamic-list={toolchain.NATIVE_DIRECTORY / 'program' / 'exports.ld'}", "-ldl", "-lpthread")


def build_link_arguments(
    module: CudaModule | None, gpu_images: Sequence[bytes], start_functions: Sequence[str], directory: Path
) -> list[str]:
    """Return the linker arguments that follow the program's objects. Writes to `directory`. Raises CompileError.

    `gpu_images` are cubins and PTX, of which the program takes the first that its GPU accepts. `start_functions` are C
    functions that make a unit's declared variables present. Each device calls them when it is opened.
    """
    directory = directory.absolute() / "embedded"
    directory.mkdir(exist_ok=True)
    gpu_files = {f"gpu_image_{index}": image for index, image in enumerate(gpu_images)}
    for name, contents in (dict.fromkeys(_CPU_IMAGES, b"") | gpu_files).items():
        (directory / name).write_bytes(contents)
    object_path = directory / "device_code.o"
    with ThreadPoolExecutor() as pool:
        library = pool.submit(toolchain.get_runtime_library_path)
        if module is not None:
            host_image_future = pool.submit(toolchain.build_host_device_image, module, directory / "host_image")
            toolchain.build_emulator_image(module, directory / "emulator_image", None)
            host_image_future.result()
        toolchain.build_object(
            _generate_embedding_source(module, [*gpu_files], start_functions), "accforge_program.h", object_path
        )
    return [str(object_path), str(library.result()), toolchain.get_standard_library_path(), *_LINKER_FLAGS]


def _generate_embedding_source(
    module: CudaModule | None, gpu_files: Sequence[str], start_functions: Sequence[str]
) -> str:
    symbols: list[Kernel | DeviceGlobal] = [] if module is None else [*module.kernels, *module.globals]
    names = "".join(f"{{{to_string_literal(symbol.name)}, {to_string_literal(symbol.symbol)}}}, " for symbol in symbols)
    start_declarations = "".join(
        f"void start_{index}() asm({to_string_literal(name)});\n" for index, name in enumerate(start_functions)
    )
    start_pointers = "".join(f"start_{index}, " for index in range(len(start_functions)))
    cpu_images = "".join(f"{{embedded_{name}, embedded_{name}_end}}, " for name in _CPU_IMAGES)
    has_printf = module is not None and _has_printf(module)
    return f"""{"".join(map(_format_incbin, (*_CPU_IMAGES, *gpu_files)))}{start_declarations}
static const char *const gpu_images[] = {{{"".join(f"embedded_{name}, " for name in gpu_files)}nullptr}};
static const accforge::EmbeddedName names[] = {{{names}{{}}}};
static void (*const starts[])() = {{{start_pointers}nullptr}};
static const accforge::EmbeddedProgram program = {{{cpu_images}gpu_images, names, starts, {int(has_printf)}}};
__attribute__((constructor(101))) static void start() {{ accforge::start_program(program); }}
"""


def _format_incbin(name: str) -> str:
    """A NUL follows the contents, as the driver needs for PTX."""
    label = f"embedded_{name}"
    lines = (".pushsection .rodata", ".balign 64", f"{label}:", f'.incbin "{name}"', f"{label}_end:", ".byte 0")
    assembly = to_string_literal("\n".join((*lines, ".popsection")))
    return f'asm({assembly});\nextern "C" __attribute__((visibility("hidden"))) const char {label}[], {label}_end[];\n'


def _has_printf(module: CudaModule) -> bool:
    """Ignore the `printf` of the failure macro, because the runtime flushes all output on a failure."""
    return any("printf(" in line and not line.startswith("#define") for line in module.source.splitlines())
