// The query's aggregates: a row for each group, and a bar beside each number.

import type { JSX } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { address, go } from "../address";
import { counted } from "../format";
import { Explanation } from "../query/Explanation";
import { Cell } from "../table/Cell";
import { fitting, valueWidth } from "../table/columns";
import { Grid, Heading, ROW_PX, useScroll, type Width } from "../table/Grid";
import { isNumber, type Value } from "../world/schema";
import { schema } from "../world/state";
import { keyChoices, keyMeasures, listOf, MOST_KEYS, MOST_VALUES } from "./aggregate";
import { sorted, valueChoices, valueMeasures, type Measure } from "./aggregate";
import { Axis, Bar, scaleOf } from "./Bars";
import { Choices } from "./Choices";
import { useGroups } from "./feed";

const BAR_WIDTH: Width = { px: 120, most: "1fr" };

const isNumeric = ({ type }: Measure): boolean => type !== undefined && isNumber(type);

function widthOf({ name, type }: Measure): Width {
  const headingPx = Math.min(fitting(name), 240);
  if (type?.base === "string") return { px: headingPx, most: "260px" };
  return { px: Math.max(type ? valueWidth(type) : 0, headingPx) };
}

function MeasureCell({ measure, value }: { measure: Measure; value: Value }): JSX.Element {
  const { type } = measure;
  const numeric = isNumeric(measure);
  if (value !== null && value !== "") {
    return <Cell value={value} column={{ type, numeric, links: type?.base === "entity" }} />;
  }
  return (
    <div role="gridcell" class={numeric ? "cell numeric absent" : "cell absent"}>
      {value === null ? "none" : "empty"}
    </div>
  );
}

function Menus({ by, values }: { by: string[]; values: string[] }): JSX.Element {
  return (
    <div class="aggregate-menus">
      <Choices
        label="Group by"
        chosen={by}
        choices={[...keyChoices(schema.value).keys()]}
        most={MOST_KEYS}
        onChange={(chosen) => go({ by: chosen.join() })}
      />
      <Choices
        label="Values"
        chosen={values}
        choices={[...valueChoices(schema.value).keys()]}
        most={MOST_VALUES}
        onChange={(chosen) => go({ values: chosen.join() })}
      />
    </div>
  );
}

function Results({ by, values }: { by: string[]; values: string[] }): JSX.Element {
  const { groups: unsorted, problem } = useGroups(by, values);
  const keys = useMemo(() => keyMeasures(by, schema.value), [by, schema.value]);
  const figures = useMemo(() => valueMeasures(values, schema.value), [values, schema.value]);
  const measures = [...keys, ...figures];

  const named = measures.find(({ name }) => name === address.order.value.replace(/^-/, ""));
  const first = named ?? figures[0];
  const order = named ? address.order.value : `-${first?.name}`;
  const groups = useMemo(
    () => sorted(unsorted ?? [], keys, first, first && order.startsWith("-") ? -1 : 1),
    [unsorted, order],
  );
  const scales = useMemo(
    () => new Map(figures.filter(isNumeric).map((it) => [it, scaleOf(groups, it)])),
    [groups, figures],
  );
  const scroll = useScroll(groups.length);
  useLayoutEffect(() => scroll.scroller.current?.scrollTo({ top: 0 }), [by, order]);

  function heading(measure: Measure): JSX.Element {
    const { name } = measure;
    const scale = scales.get(measure);
    // Of figures, the largest are of most interest.
    const descend = order === name || (order !== `-${name}` && scale);
    const onClick = (): void => go({ order: descend ? `-${name}` : name });
    return (
      <>
        <div class="group">
          <Heading
            {...{ label: name, title: name, numeric: isNumeric(measure) }}
            sorting={{ name, current: order, onClick }}
          />
        </div>
        {scale && <Axis scale={scale} />}
      </>
    );
  }

  return (
    <div class="table-pane">
      <Grid
        label="Groups"
        scroll={scroll}
        widths={measures.flatMap((it) => (scales.has(it) ? [widthOf(it), BAR_WIDTH] : widthOf(it)))}
        headings={measures.map(heading)}
      >
        {scroll.indexes.map((index) => (
          <div role="row" class="table-row" style={{ height: ROW_PX }} aria-rowindex={index + 2}>
            {measures.map((measure, place) => {
              const [group, scale] = [groups[index], scales.get(measure)];
              const value = group ? measure.of(group) : null;
              return (
                <>
                  <MeasureCell measure={measure} value={value} />
                  {scale && <Bar value={value} scale={scale} series={place - keys.length} />}
                </>
              );
            })}
          </div>
        ))}
      </Grid>
      {problem && <p class="empty problem">{problem}</p>}
      {unsorted?.length === 0 && <p class="empty">No entity matches.</p>}
      <footer>
        <output>{unsorted && counted(groups.length, "group", "groups")}</output>
        <Explanation />
      </footer>
    </div>
  );
}

export function Groups(): JSX.Element {
  const by = useMemo(() => listOf(address.by.value), [address.by.value]);
  const values = useMemo(() => listOf(address.values.value), [address.values.value]);
  return (
    <section class="pane aggregate" aria-label="Aggregates">
      <Menus by={by} values={values} />
      <Results by={by} values={values} />
    </section>
  );
}
