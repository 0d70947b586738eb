import "./ui/tokens.css";
import "./ui/base.css";
import { render } from "preact";
import { App } from "./app/App";
import { sessionAbortSignal } from "./state/session";

const root = document.getElementById("app") ?? document.body;
render(<App />, root);
// The reload that follows waits for the server.
sessionAbortSignal.addEventListener("abort", () => render(null, root));
