// The panes of one world.

import type { JSX } from "preact";
import { address, go, selected } from "../address";
import { Groups } from "../aggregate/Groups";
import { Dialogs } from "../create/Dialog";
import { FirstSteps } from "../create/FirstSteps";
import { EntityPanel } from "../entity/EntityPanel";
import { clamp } from "../format";
import { MapPane } from "../map/MapPane";
import { planesOf } from "../map/planes";
import { inPast, momentProblem, shownTick } from "../past/moment";
import { MomentProblem } from "../past/NoPast";
import { QueryBar } from "../query/QueryBar";
import { Sidebar } from "../sidebar/Sidebar";
import { Stats } from "../stats/Stats";
import { Table } from "../table/Table";
import { NameWatcher } from "../world/names";
import { schema, isEmpty } from "../world/state";
import { stored } from "./stored";
import { Tabs } from "./Tabs";
import { narrow } from "./theme";

/** How much of the split view's height the map has, in percent. */
const mapShare = stored("localStorage", "split");

function Splitter({ share }: { share: number }): JSX.Element {
  const resize = (percent: number): void =>
    void (mapShare.value = clamp(percent, 15, 85).toFixed(1));
  function onPointerMove({
    currentTarget,
    pointerId,
    clientY,
  }: JSX.TargetedPointerEvent<HTMLElement>): void {
    const panes = currentTarget.parentElement?.getBoundingClientRect();
    if (panes && currentTarget.hasPointerCapture(pointerId))
      resize(((clientY - panes.top) / panes.height) * 100);
  }
  return (
    <div
      class="splitter"
      role="separator"
      tabIndex={0}
      aria-label="Height of the map"
      aria-valuenow={share}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={onPointerMove}
      onKeyDown={({ key }) =>
        resize(share + (key === "ArrowDown" ? 5 : key === "ArrowUp" ? -5 : 0))
      }
    />
  );
}

export function Workspace(): JSX.Element {
  // A narrow window has no room for the sidebar, which becomes a view of its own.
  const views = ["split", "map", "table", "groups", "stats", ...(narrow.value ? ["world"] : [])];
  const view = views.includes(address.view.value) ? address.view.value : "split";
  const empty = isEmpty.value && view !== "stats" && view !== "world";
  const split = !empty && view === "split" && planesOf(schema.value).length > 0;
  const share = Number(mapShare.value) || 58;
  const entity = selected();
  const problem = momentProblem.value;
  return (
    <div class="workspace">
      {!narrow.value && <Sidebar plots={view !== "stats" && !inPast.value} />}
      <main>
        <div class="toolbar">
          <QueryBar />
          <Tabs names={views} current={view} choose={(view) => go({ view })} />
        </div>
        <div
          class="panes"
          style={{ gridTemplateRows: split ? `${share}% auto minmax(0, 1fr)` : "100%" }}
        >
          {empty && <FirstSteps />}
          {!empty && (split || view === "map") && <MapPane />}
          {split && <Splitter share={share} />}
          {!empty && (view === "split" || view === "table") && <Table />}
          {!empty && view === "groups" && <Groups />}
          {view === "stats" && <Stats />}
          {view === "world" && <Sidebar plots={false} />}
        </div>
      </main>
      {entity !== null && <EntityPanel key={entity} entity={entity} />}
      {problem && <MomentProblem tick={shownTick.value ?? NaN} problem={problem} />}
      <NameWatcher />
      <Dialogs />
    </div>
  );
}
