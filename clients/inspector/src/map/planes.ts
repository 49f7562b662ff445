// Which components have coordinates, and how to read them.

import { isFloat, isNumber, member } from "../world/schema";
import type { Component, Field, Schema, Value } from "../world/schema";

export interface Box {
  min: [number, number];
  max: [number, number];
  /** Of longitudes, which may go on past the date line, and latitudes. */
  geo?: boolean;
}

export interface Plane {
  /** As the address and the menu show it: `Position x y`. */
  id: string;
  component: string;
  /** What `within` takes. It cannot look into a list that is a record's field. */
  axes: [string, string] | null;
  /** The two fields, if the coordinates are fields. */
  fields?: [string, string];
  /** The coordinates are degrees of longitude and latitude. */
  geo?: boolean;
  /** NaN where the value is no number. */
  read(value: Value | undefined, axis: 0 | 1): number;
}

const ITEMS = ["x", "y", "z"];
const GEO_PAIRS = ["lon lat", "lng lat", "longitude latitude"];
const USUAL_PAIRS = ["x y", ...GEO_PAIRS, "x z", "z y", "col row", "column row"];

function listPlanes(component: string, length: number, field?: string): Plane[] {
  const pairs: [number, number][] =
    length > 2
      ? [
          [0, 1],
          [0, 2],
          [2, 1],
        ]
      : [[0, 1]];
  const list = (value: Value | undefined): Value | undefined =>
    field === undefined ? value : member(value, field);
  return pairs.map((items) => {
    const axes: [string, string] = [ITEMS[items[0]] ?? "", ITEMS[items[1]] ?? ""];
    const id = `${field === undefined ? component : `${component}.${field}`} ${axes.join(" ")}`;
    return {
      id,
      component,
      axes: field === undefined ? axes : null,
      read: (value, axis) => Number(member(list(value), String(items[axis]))),
    };
  });
}

/** Pairs of fields with the usual names; failing those, the first two numbers. */
function fieldPlanes(component: string, numbers: Field[]): Plane[] {
  const fields = numbers.map((field) => field.name);
  const spelled = (usual: string): string | undefined =>
    fields.find((f) => f.toLowerCase() === usual);
  const usual = USUAL_PAIRS.map((pair) => pair.split(" ").map(spelled)).filter(([x, y]) => x && y);
  return (usual.length > 0 ? usual : [fields]).flatMap(([x, y]): Plane[] => {
    if (!x || !y) return [];
    const axes: [string, string] = [x, y];
    const read: Plane["read"] = (value, axis) => Number(member(value, axes[axis]));
    // Whole numbers are in some finer unit than degrees.
    const geo =
      GEO_PAIRS.includes(`${x} ${y}`.toLowerCase()) &&
      numbers.every(({ name, type }) => !axes.includes(name) || isFloat(type));
    return [{ id: `${component} ${x} ${y}`, component, axes, fields: axes, geo, read }];
  });
}

function planesIn(component: Component): Plane[] {
  const { name } = component;
  if (component.kind === "single") {
    const { length = 1 } = component.type;
    return isNumber(component.type) && length > 1 ? listPlanes(name, length) : [];
  }
  if (component.kind !== "record") return [];
  const numbers = component.fields.filter(({ type }) => isNumber(type));
  const scalars = numbers.filter(({ type }) => !type.length);
  return [
    ...fieldPlanes(name, scalars),
    ...numbers.flatMap(({ name: field, type: { length = 1 } }) =>
      length > 1 ? listPlanes(name, length, field) : [],
    ),
  ];
}

function likelihood({ id, geo }: Plane): number {
  const [path = "", ...axes] = id.toLowerCase().split(" ");
  const place = geo || /(^|\.)(pos|loc|transl|coord|place)/.test(path);
  return 2 * Number(place) + Number(USUAL_PAIRS.includes(axes.join(" ")));
}

/** The likeliest first. */
export function planesOf(schema: Schema): Plane[] {
  return [...schema.values()].flatMap(planesIn).sort((a, b) => likelihood(b) - likelihood(a));
}
