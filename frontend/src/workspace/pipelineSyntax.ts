/** The completion context at an offset in a pipeline such as `func.func(acc-loop-tiling{default-tile-size=16})`. */

export type CompletionContext =
  | { kind: "pass"; from: number }
  | { kind: "option"; from: number; pass: string; given: string[] }
  | { kind: "value"; from: number; pass: string; option: string };

export function getCompletionContext(text: string): CompletionContext {
  const from = text.length - (/[\w.-]*$/.exec(text)?.[0].length ?? 0);
  const [, pass, options] = /([\w-]+)\s*\{((?:[^{}]|\{[^{}]*\})*)$/.exec(text.slice(0, from)) ?? [];
  if (pass === undefined || options === undefined) return { kind: "pass", from };
  const option = /([\w-]+)=\S*$/.exec(options)?.[1];
  if (option) return { kind: "value", from, pass, option };
  return { kind: "option", from, pass, given: options.split(/\s+/).map((item) => item.replace(/=.*/, "")) };
}

/** The values of an option's type, as `/v1/passes` spells it; none for numbers and strings. */
export function getChoices(type: string): string[] {
  if (type === "bool") return ["true", "false"];
  return type.includes(" | ") ? type.replace("list of ", "").split(" | ") : [];
}
