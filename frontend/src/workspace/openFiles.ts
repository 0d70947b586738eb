import { editRequest, loadRequest, request } from "../state/workspace";
import { dismissToast, showToast } from "../ui/toast";

const FORTRAN = /\.(?:f|for|ftn|f77|f90|f95|f03|f08|cuf|inc)$/i;

async function readText(file: File): Promise<string> {
  const bytes = await file.arrayBuffer();
  try {
    if (!new Uint8Array(bytes).includes(0))
      return new TextDecoder("utf-8", { fatal: !FORTRAN.test(file.name) }).decode(bytes);
  } catch {
    // Not UTF-8, which is reported like any other binary file.
  }
  throw new Error(`${file.name} is not text. Open MLIR in its text form; mlir-opt turns bytecode into that.`);
}

/** Opens one MLIR file with its Fortran. Fortran alone goes beside the IR in the editor, if that was made from it. */
export async function openFiles(selectedFiles: File[]): Promise<void> {
  dismissToast();
  const fortran = selectedFiles.filter(({ name }) => FORTRAN.test(name));
  const [module, ...extraModules] = selectedFiles.filter((file) => !fortran.includes(file));
  if (extraModules.length) throw new Error("Open one MLIR file at a time, with its Fortran files if it has any.");
  const files = Object.fromEntries(
    await Promise.all(fortran.map(async (file) => [file.name, await readText(file)] as const)),
  );
  const { source, pipeline, targets, options, files: attached } = request.value;
  if (module)
    return loadRequest({ source: await readText(module), filename: module.name, files, pipeline, targets, options });

  const unreferencedName = fortran.find(({ name }) => !source.includes(`${name}"`))?.name;
  if (unreferencedName) {
    const command = `accforge lower ${unreferencedName} -o ${unreferencedName}.mlir`;
    throw new Error(
      `The IR in the editor does not come from ${unreferencedName}. Open it together with the output of: ${command}`,
    );
  }
  if (!fortran.length) return;
  editRequest({ files: { ...attached, ...files } });
  showToast(`Added ${fortran.map(({ name }) => name).join(", ")}`);
}
