import type { Schemas } from "../api/types";
import { CopyButton } from "../ui/CopyButton";
import { formatIndex } from "./arrays";
import type { Entry } from "./form";
import { toText } from "./json";
import { ValueView } from "./ValueView";

const MAX_OUTPUT_LENGTH = 100_000;

function ComparisonResult({ comparison }: { comparison: Schemas["Comparison"] }) {
  const difference = comparison.first_difference;
  if (!difference) return <p class="verdict ok">The sequential run gives the same values.</p>;
  const { name, argument, result, index, parallel, sequential, unchanged } = difference;
  const subject = name ?? (argument === null ? `result ${result}` : `argument ${argument}`);
  return (
    <p class="verdict error">
      The sequential run differs, first in{" "}
      <code>{index ? subject + formatIndex(index) : `the shape of ${subject}`}</code>: <code>{toText(parallel)}</code>{" "}
      here, <code>{toText(sequential)}</code> there.{" "}
      {unchanged
        ? "The whole argument kept its input. Unless it is scratch space, it lacks a copy back to the host."
        : "Look for a race, or for a missing copy in the timeline."}
    </p>
  );
}

function Output({ text }: { text: string }) {
  return (
    <section class="value" aria-label="Standard output">
      <header>
        <h3>Standard output</h3>
        {text.length > MAX_OUTPUT_LENGTH && <span class="muted">Only its end is shown. Copy takes all of it.</span>}
        <span class="spacer" />
        <CopyButton text={text} quiet />
      </header>
      <pre tabIndex={0}>{text.slice(-MAX_OUTPUT_LENGTH)}</pre>
    </section>
  );
}

export function Results({ run, inputs, entry }: { run: Schemas["RunResult"]; inputs?: unknown[]; entry?: Entry }) {
  return (
    <section aria-label="Results">
      <h2>
        Results <span class="muted">on the {run.device === "gpu" ? "GPU" : "emulator"}</span>
      </h2>
      {run.comparison && <ComparisonResult comparison={run.comparison} />}
      {run.results.map((value, index) => (
        <ValueView key={index} name={run.results.length > 1 ? `result ${index}` : "result"} value={value} />
      ))}
      {run.args.map((value, index) => {
        const { name = `argument ${index}`, type } = entry?.arguments[index] ?? {};
        return <ValueView key={index} name={name} type={type} value={value} input={inputs?.[index]} />;
      })}
      {run.stdout && <Output text={run.stdout} />}
      {!run.results.length && !run.args.length && !run.stdout && (
        <p class="muted">The function returned and printed nothing. Give it a result or an argument to see values.</p>
      )}
    </section>
  );
}
