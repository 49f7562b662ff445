import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { address, amend, go, select, selected } from "../address";
import { EntityLink } from "../entity/EntityLink";
import { clipped, count } from "../format";
import { selectedHistory } from "../past/feed";
import { shownTick } from "../past/moment";
import { currentQuery, regionsOf } from "../query/query";
import { IconButton } from "../shell/Icon";
import { useSize, type Size } from "../shell/size";
import { dark } from "../shell/theme";
import { countOf, readEntity } from "../world/connection";
import { usePoll } from "../world/poll";
import { member } from "../world/schema";
import { schema } from "../world/state";
import {
  cameraText,
  fitted,
  moved,
  parseCamera,
  visibleBox,
  type Camera,
  type Point,
} from "./camera";
import { useFeed, useMatches } from "./feed";
import { gestureHandlers, ZOOM_STEP } from "./gestures";
import { placesOn } from "./outline";
import { Painter } from "./painter";
import { planesOf, type Plane } from "./planes";
import { boundsOf, useRegions } from "./regions";
import { readBounds } from "./sample";
import { shadesOf, type Shade, type Shading } from "./shading";

/** The region reaches this far past the edges, so that panning finds dots waiting. */
const MARGIN_PX = 24;
const MOST_ENUMS_TRIED = 16;
const PLAIN = "-";

const look = (camera: Camera): void => amend({ at: cameraText(camera) });

/** The address's camera. While that has none, this looks for entities and fits them into view. */
function useCamera(plane: Plane, size: Size): Camera | null {
  const camera = useMemo(() => parseCamera(address.at.value, plane.geo), [address.at.value]);
  const last = useRef(camera);
  const wanted = camera === null;
  const { value: bounds } = usePoll(async () => (wanted ? readBounds(plane) : null), {
    intervalMs: 500,
    subject: String(wanted),
  });
  useEffect(() => {
    if (bounds && size.height > 0) look(fitted(bounds, size, plane.geo));
  }, [bounds, size.height > 0]);
  last.current = camera ?? last.current;
  return last.current;
}

function Legend({ shading }: { shading: Shading | undefined }): JSX.Element | null {
  if (!shading) return null;
  const { colors, keys = [], range } = shading;
  if (range) {
    const background = `linear-gradient(90deg, ${colors.join()})`;
    return (
      <span>
        {range[0]}
        <i class="swatch ramp" style={{ background }} />
        {range[1]}
      </span>
    );
  }
  return (
    <>
      {keys.map(({ label, color }) => (
        <span key={color}>
          <i class="swatch" style={{ background: colors[color] }} />
          {typeof label === "number" ? <EntityLink entity={label} /> : clipped(label || '""', 20)}
        </span>
      ))}
    </>
  );
}

/** Leads to the plane on which the query has a region. */
function RegionsElsewhere(): JSX.Element | null {
  const plane = useMemo(() => {
    const regions = regionsOf(currentQuery.value);
    return planesOf(schema.value).find((it) => regions.some(({ within }) => placesOn(it, within)));
  }, [currentQuery.value, schema.value]);
  if (!plane) return null;
  return (
    <button type="button" class="link" onClick={() => go({ map: plane.id, at: "" })}>
      Show the region on {plane.id}
    </button>
  );
}

interface MapProps {
  plane: Plane;
  shade: Shade | undefined;
  menus: JSX.Element;
}

function LiveMap({ plane, shade, menus }: MapProps): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(canvas);
  const camera = useCamera(plane, size);
  const [shading, setShading] = useState<Shading>();
  const [hovered, setHovered] = useState<number | null>(null);
  const [following, setFollowing] = useState(false);
  const painter = useMemo(() => new Painter(plane, setShading), []);
  const entity = selected();
  const followed = following ? entity : null;

  const box = camera && size.height > 0 ? visibleBox(camera, size, MARGIN_PX) : null;
  const { inView, sampled, problem } = useFeed(plane, shade, box, (source, jumped) =>
    painter.feed(source, jumped),
  );
  const matches = useMatches(currentQuery.value, plane, sampled === undefined, () =>
    painter.request(),
  );
  const regions = useRegions(plane);
  const history = selectedHistory.value;
  const tick = history && shownTick.value;

  useEffect(() => {
    if (!canvas.current || !camera || size.height === 0) return;
    const view = { camera, size, shade, matches, regions, selected: entity, hovered, followed };
    painter.show(canvas.current, { ...view, history, tick });
  }, [camera, size, shade, matches, regions, entity, hovered, followed, history, tick, dark.value]);

  // The painter keeps the followed dot in the middle; this brings the region along.
  async function follow(): Promise<void> {
    if (followed === null) return;
    const value = member(await readEntity(followed, [plane.component]), plane.component);
    const [x, y] = [plane.read(value, 0), plane.read(value, 1)];
    const now = parseCamera(address.at.peek(), plane.geo);
    if (now && Number.isFinite(x + y)) look({ ...now, x, y });
  }
  usePoll(follow, { intervalMs: 200, part: followed ?? 0 });

  const gestures = useMemo(() => {
    function move(from: Point, to: Point, factor: number): void {
      const now = parseCamera(address.at.peek(), plane.geo);
      if (factor === 1) setFollowing(false);
      if (now) look(moved(now, size, from, to, factor));
    }
    const middle: Point = [size.width / 2, size.height / 2];
    const zoom = (factor: number): void => move(middle, middle, factor);
    const click = (at: Point): void => select(painter.pick(at));
    const hover = (at: Point | null): void => setHovered(at && painter.pick(at));
    return { zoom, handlers: gestureHandlers({ move, zoom, click, hover }) };
  }, [size]);

  function fit(): void {
    setFollowing(false);
    go({ at: "" });
  }

  function fitRegions(): void {
    const bounds = boundsOf(regions, plane);
    setFollowing(false);
    if (bounds) go({ at: cameraText(fitted(bounds, size, plane.geo)) });
  }

  return (
    <section class="pane map" aria-label="Map">
      <canvas
        ref={canvas}
        tabIndex={0}
        class={hovered === null ? "" : "pointing"}
        aria-label="Arrow keys pan the map; plus and minus zoom it"
        {...gestures.handlers}
      />
      {!camera && <p class="empty centered">No entity has {plane.component} yet.</p>}
      <div class="map-panel map-menus">
        {menus}
        <IconButton icon="minus" label="Zoom out" onClick={() => gestures.zoom(1 / ZOOM_STEP)} />
        <IconButton icon="plus" label="Zoom in" onClick={() => gestures.zoom(ZOOM_STEP)} />
        <IconButton icon="fit" label="Fit all" onClick={fit} />
        {regions.length > 0 && (
          <IconButton icon="region" label="Fit the query’s regions" onClick={fitRegions} />
        )}
        <IconButton
          icon="follow"
          label="Follow the selected entity"
          disabled={entity === null}
          pressed={followed !== null}
          onClick={() => setFollowing(!following)}
        />
      </div>
      <div class="map-panel map-legend">
        <output aria-label="In view" class={problem ? "problem" : "faint"}>
          {problem ??
            (sampled !== undefined
              ? `${count(sampled)} of ${count(inView)}: zoom in to see all`
              : `${count(inView)} in view`)}
        </output>
        <Legend shading={shading} />
        {regions.length === 0 && <RegionsElsewhere />}
      </div>
    </section>
  );
}

/** The first enum that most of the plane's entities have. */
async function usualShade({ component }: Plane, shades: Shade[]): Promise<string | undefined> {
  const enums = shades.filter(({ type }) => type?.values).slice(0, MOST_ENUMS_TRIED);
  const [all = 0, ...counts] = await Promise.all(
    [component, ...enums.map((shade) => shade.component)].map((other) =>
      countOf({ with: [...new Set([component, other])] }),
    ),
  );
  return enums[counts.findIndex((count) => count > all / 2)]?.path;
}

export function MapPane(): JSX.Element {
  const planes = useMemo(() => planesOf(schema.value), [schema.value]);
  const shades = useMemo(() => shadesOf(schema.value), [schema.value]);
  const plane = planes.find(({ id }) => id === address.map.value) ?? planes[0];
  const chosen = address.color.value;
  const usual = usePoll(async () => (plane && !chosen ? usualShade(plane, shades) : undefined), {
    intervalMs: 1000,
    part: `${plane?.id} ${chosen}`,
  });
  const shade = shades.find(({ path }) => path === (chosen || usual.value));
  if (!plane)
    return <p class="empty">No component has coordinates: two numbers, or a list of them.</p>;

  const menus = (
    <>
      <select
        aria-label="Coordinates"
        value={plane.id}
        onChange={(e) => go({ map: e.currentTarget.value, at: "" })}
      >
        {planes.map(({ id }) => (
          <option key={id}>{id}</option>
        ))}
      </select>
      <select
        aria-label="Colour"
        value={shade?.path ?? PLAIN}
        onChange={(event) => go({ color: event.currentTarget.value })}
      >
        <option value={PLAIN}>One colour</option>
        {shades.map(({ path }) => (
          <option key={path} value={path}>
            by {path}
          </option>
        ))}
      </select>
    </>
  );
  return <LiveMap key={`${plane.id} ${plane.geo}`} plane={plane} shade={shade} menus={menus} />;
}
