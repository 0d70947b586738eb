/** Gives each line keys that do not depend on how values, blocks and aliases are numbered. */

import { isAlias, scanModule, type Line, type Name } from "./scan";

/** Maps equal strings to equal integers. Both sides of a diff share one table. */
export type Intern = (text: string) => number;

export interface KeyedLine extends Line {
  /** The op and its symbol: lines that share it are versions of each other. */
  head: number;
  /** The text with value and block names removed and aliases expanded. */
  shape: number;
  /** The shape, and the shapes of the operands' definitions. */
  near: number;
  /** The shape, the symbol that it is in, and all that the operands are computed from. */
  deep: number;
  /** `deep` and the first use, which distinguishes equal constants. */
  used: number;
}

export interface Side {
  lines: KeyedLine[];
  /** The replacement for a name in `shape`. */
  normalizeName: (name: Name) => string;
}

const HEAD = /^\s*(?:%[^=("]*=\s*)?("[^"]*"|[\w.$]+|\S?)(?:(?: \w+)? (@[\w$.-]+|@"[^"]*"))?/;
const MAX_ALIAS_DEPTH = 200;

export function createInterner(): Intern {
  const numbers = new Map<string, number>();
  return (text) => {
    if (!numbers.has(text)) numbers.set(text, numbers.size);
    return numbers.get(text) ?? 0;
  };
}

export function readSide(text: string, intern: Intern): Side {
  const scanned = scanModule(text);
  const normalizeName = createNameNormalizer(scanned, intern);
  const lines: KeyedLine[] = [];
  const symbols: string[] = [];
  for (const line of scanned) {
    const [, op = "", symbol = ""] = HEAD.exec(line.text) ?? [];
    const shape = intern(normalizeLine(line, normalizeName).trim());
    const parentSymbol = symbols[line.opener] ?? "";
    symbols.push(symbol || parentSymbol);
    const inputs = getInputs(line, lines);
    const createKey = (of: "shape" | "deep") =>
      inputs.map(([input, position]) => [input[of], position].join(".")).join();
    const deep = intern([shape, parentSymbol, createKey("deep")].join(" "));
    const near = intern([shape, createKey("shape")].join(" "));
    lines.push({ ...line, head: intern(op + symbol), shape, near, deep, used: deep });
  }
  recordFirstUses(lines, intern);
  return { lines, normalizeName };
}

/** The earlier lines that a line depends on, each with the index of the definition in it. */
function getInputs(line: Line, earlier: KeyedLine[]): [KeyedLine, number][] {
  const sources = line.names.flatMap(({ definition }) => definition ?? []);
  if (line.closes) sources.push({ line: line.opener, position: 0 });
  return sources.flatMap<[KeyedLine, number]>(({ line: index, position }) => {
    const input = earlier[index];
    return input ? [[input, position]] : [];
  });
}

function recordFirstUses(lines: KeyedLine[], intern: Intern): void {
  for (const user of lines) {
    user.names.forEach(({ definition, defines }, definitionIndex) => {
      const line = definition && !defines ? lines[definition.line] : undefined;
      if (line && line.used === line.deep) line.used = intern([line.deep, "in", user.shape, definitionIndex].join(" "));
    });
  }
}

function normalizeLine(line: Line, normalizeName: Side["normalizeName"], from = 0): string {
  let text = "";
  let end = from;
  for (const name of line.names) {
    if (name.start < from) continue;
    text += line.text.slice(end, name.start) + normalizeName(name);
    end = name.start + name.text.length;
  }
  return text + line.text.slice(end);
}

function createNameNormalizer(lines: Line[], intern: Intern): Side["normalizeName"] {
  const aliases = new Map<string, Line>();
  for (const line of lines) {
    const first = line.names[0];
    if (first && isAlias(first) && line.text.startsWith(`${first.text} =`)) aliases.set(first.text, line);
  }
  const expansions = new Map<string, string>();
  const normalizeName = (name: Name, depth: number): string => {
    if (name.definition) return name.text.charAt(0);
    const line = aliases.get(name.text);
    if (!line || depth > MAX_ALIAS_DEPTH) return name.text;
    if (!expansions.has(name.text)) {
      expansions.set(name.text, name.text); // Ends a cycle.
      const expansion = normalizeLine(line, (inner) => normalizeName(inner, depth + 1), name.text.length);
      expansions.set(name.text, `\0${String(intern(expansion))}\0`);
    }
    return expansions.get(name.text) ?? name.text;
  };
  return (name) => normalizeName(name, 0);
}
