/** Resolves each name in printed MLIR to its definition, without a full parse. Accepts any text. */

/** A value or a block. */
export interface Definition {
  line: number;
  /** The index among the definitions of its line. */
  position: number;
}

export interface Name {
  text: string;
  start: number;
  /** Unset for an alias, and for a name that nothing defines. */
  definition?: Definition;
  defines: boolean;
}

export interface Line {
  text: string;
  names: Name[];
  /** The line that opens the region around this one, or that this one closes; -1 at the top. */
  opener: number;
  closes: boolean;
}

interface Scope {
  parent?: Scope;
  opener: number;
  definitions: Map<string, Definition>;
}

// Strings and symbols are matched only to be skipped. A dot or `<` makes `#x` a dialect's attribute, not an alias.
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|@[\w$.]+|\/\/|[{}]|[%^][\w$.-]+|[#!][A-Za-z_][\w$]*(?![\w$.<])/g;
const RESULTS = /^\s*%[^=("]*=/;
const BINDING_SUFFIX = /^(?::| =)/;

export const isAlias = (name: Name): boolean => name.text.startsWith("#") || name.text.startsWith("!");

export function splitLines(text: string): string[] {
  const lines = text.split(/\r?\n/);
  while (lines.at(-1) === "") lines.pop();
  return lines;
}

export function scanModule(text: string): Line[] {
  let scope: Scope = { opener: -1, definitions: new Map() };
  // A name may be used above its definition, so uses are looked up after all lines are read.
  const read = splitLines(text).map((lineText, index) => {
    const { names, closed, opened } = tokenizeLine(lineText);
    const line: Line = { text: lineText, names, opener: scope.opener, closes: closed > 0 };
    for (let count = 0; count < closed; count++) scope = scope.parent ?? scope;
    const outer = scope;
    for (let count = 0; count < opened; count++) scope = { parent: scope, opener: index, definitions: new Map() };
    defineExplicitNames(line, index, outer, scope);
    return { line, outer, inner: scope };
  });
  return read.map(({ line, outer, inner }, index) => resolveNames(line, index, outer, inner));
}

function tokenizeLine(text: string): { names: Name[]; closed: number; opened: number } {
  const names: Name[] = [];
  let closed = 0;
  let opened = 0;
  let inComment = false;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === "//") inComment = true;
    else if (inComment && !token.startsWith("^"))
      continue; // The printer lists a block's predecessors in a comment.
    else if (token === "{") opened++;
    else if (token === "}" && opened > 0) opened--;
    else if (token === "}") closed++;
    else if (!/^["@]/.test(token)) names.push({ text: token, start: index, defines: false });
  }
  return { names, closed, opened };
}

/** Results, labels, block arguments, and a region's arguments in the forms `%a: type` and `%a = %initial`. */
function defineExplicitNames(line: Line, index: number, outer: Scope, inner: Scope): void {
  const resultsEnd = RESULTS.exec(line.text)?.[0].length ?? 0;
  const isBlockHeader = line.text.trimStart().startsWith("^");
  line.names.forEach((name, position) => {
    const isValue = name.text.startsWith("%");
    const end = name.start + name.text.length;
    if (isBlockHeader ? isValue || position === 0 : isValue && name.start < resultsEnd) {
      defineName(name, { line: index, position }, outer);
    } else if (isValue && inner !== outer && BINDING_SUFFIX.test(line.text.slice(end, end + 2))) {
      defineName(name, { line: index, position }, inner);
    }
  });
}

/** On a line that opens a region, a value that is defined nowhere else is an argument of that region. */
function resolveNames(line: Line, index: number, outer: Scope, inner: Scope): Line {
  let position = 0;
  for (const name of line.names) {
    if (!name.defines && !isAlias(name)) {
      const found = lookUpDefinition(name.text, outer) ?? inner.definitions.get(name.text);
      if (found) name.definition = found;
      else if (inner !== outer && name.text.startsWith("%")) defineName(name, { line: index, position }, inner);
    }
    if (name.defines && name.definition) name.definition.position = position++;
  }
  return line;
}

function defineName(name: Name, definition: Definition, scope: Scope): void {
  name.defines = true;
  name.definition = definition;
  scope.definitions.set(name.text, definition);
}

function lookUpDefinition(text: string, innermost: Scope): Definition | undefined {
  for (let scope: Scope | undefined = innermost; scope; scope = scope.parent) {
    const found = scope.definitions.get(text);
    if (found) return found;
  }
  return undefined;
}
