import { effect } from "@preact/signals";
import { Fragment } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { authenticate } from "../api/client";
import { keyPrompt } from "../api/keyPrompt";
import { useLoad } from "../api/useLoad";
import { ComparePage } from "../diff/ComparePage";
import { HistoryPage } from "../history/HistoryPage";
import { route } from "../state/route";
import { activeNamespace, isSessionStarted, KEYLESS_NAMESPACE } from "../state/session";
import { createPreference } from "../state/storage";
import { displayed } from "../state/workspace";
import { Popover } from "../ui/Popover";
import { Empty, Failed, Loading } from "../ui/states";
import { Toast } from "../ui/toast";
import { SHORTCUTS } from "../workspace/shortcuts";
import { Workspace } from "../workspace/Workspace";
import "./app.css";
import logo from "./logo.svg";
import { SignIn } from "./SignIn";

const NEXT_THEME = { system: "light", light: "dark", dark: "system" } as const;
const theme = createPreference<keyof typeof NEXT_THEME>("theme", "system");

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});

effect(() => {
  const titles: Record<string, string> = { history: "History", compare: "Comparison" };
  // The browser's history keeps titles, which a sign-out cannot delete.
  const filename = activeNamespace.value === KEYLESS_NAMESPACE ? displayed.value?.job.filename : undefined;
  const subject = titles[route.value.path[0] ?? ""] ?? filename;
  document.title = subject ? `${subject} · accforge` : "accforge";
});

function Masthead() {
  const [section = "jobs"] = route.value.path;
  return (
    <header class="bar masthead">
      <h1>
        <img src={logo} alt="" width={20} height={20} />
        accforge
      </h1>
      <nav>
        <a href="#/" aria-current={section === "jobs" ? "page" : undefined}>
          Playground
        </a>
        <a href="#/history" aria-current={section === "history" ? "page" : undefined}>
          History
        </a>
      </nav>
      <span class="spacer" />
      <Popover label="Shortcuts" quiet>
        <dl class="shortcuts">
          {SHORTCUTS.map(([keys, action]) => (
            <Fragment key={keys}>
              <dt>
                <kbd>{keys}</kbd>
              </dt>
              <dd>{action}</dd>
            </Fragment>
          ))}
        </dl>
      </Popover>
      <button class="quiet" onClick={() => (theme.value = NEXT_THEME[theme.value])}>
        Theme: {theme.value}
      </button>
      <a class="button quiet" href="docs">
        API
      </a>
      <SignIn />
    </header>
  );
}

function Page() {
  const [error, retry] = useErrorBoundary((thrown) => console.error(thrown));
  const [section, first, second] = route.value.path;
  if (error) return <Failed subject="this view" error={error} retry={retry} />;
  if (section === undefined || (section === "jobs" && first)) return <Workspace jobId={first} />;
  if (section === "history") return <HistoryPage />;
  if (section === "compare" && first && second) return <ComparePage before={first} after={second} />;
  return (
    <Empty title="There is no such page">
      Go to <a href="#/">the playground</a> or <a href="#/history">the history</a>.
    </Empty>
  );
}

/** Replaces the page until the server's reply determines whose stored data it may show. */
function Authentication() {
  const { error, retry } = useLoad(authenticate, []);
  if (error) return <Failed subject="the playground" error={error} retry={retry} />;
  return keyPrompt.value ? null : <Loading subject="the playground" />;
}

export function App() {
  return (
    <>
      <Masthead />
      <main class="panel">{isSessionStarted.value ? <Page /> : <Authentication />}</main>
      <Toast />
    </>
  );
}
