const getBaseName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

/** Whether the location `path` refers to the attached file `name`. flang records paths, and a browser only names. */
export function refersTo(path: string | null, name: string, attached: string[]): boolean {
  if (path === null || attached.includes(path)) return path === name;
  return getBaseName(path) === getBaseName(name);
}
