import { render, type JSX } from "preact";
import { useEffect } from "preact/hooks";
import { address, followAddress, select } from "./address";
import { Notice } from "./shell/Notice";
import { SignIn } from "./shell/SignIn";
import { step, togglePause, TopBar } from "./shell/TopBar";
import { Workspace } from "./shell/Workspace";
import { SystemErrors } from "./stats/Systems";
import { signIn, status, token } from "./world/connection";
import { ready, Watcher } from "./world/state";
import { world, worlds } from "./world/worlds";

function onKeyDown(event: KeyboardEvent): void {
  const target = event.target as Element;
  if (event.ctrlKey || event.metaKey || event.altKey || target.closest("input, textarea, select"))
    return;
  if (event.key === "/") document.getElementById("query")?.focus();
  else if (event.key === "p") togglePause();
  else if (event.key === ".") step();
  else if (event.key === "Escape") select(null);
  else return;
  event.preventDefault();
}

function Content(): JSX.Element | null {
  if (status.value === "locked") return <SignIn />;
  if (ready.value) return <Workspace key={world.value} />;
  if (worlds.value === null || world.value !== null) return null;
  return (
    <section class="card welcome">
      <h2>
        {address.world.value ? `There is no world “${address.world.value}”` : "There is no world"}
      </h2>
      <p class="faint">
        It opens here as soon as it is made.{worlds.value.length > 0 && " Or pick another above."}
      </p>
    </section>
  );
}

function App(): JSX.Element {
  useEffect(() => {
    document.title = world.value === null ? "worldd" : `${world.value} · worldd`;
  }, [world.value]);
  return (
    <div class={`app ${status.value}`}>
      <Watcher />
      <TopBar />
      {status.value === "lost" && (
        <p class="banner" role="alert">
          The daemon does not answer. Reconnecting… What you see may be out of date.
        </p>
      )}
      {status.value === "connected" && <SystemErrors />}
      <Content />
      <Notice />
    </div>
  );
}

followAddress();
signIn(token.value);
addEventListener("keydown", onKeyDown);
render(<App />, document.body);
