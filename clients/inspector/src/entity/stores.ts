// Where a component's value lives: on an entity, or as a resource. An edit is of a value that the
// user saw, so it fails if another client has removed that; adding fails if another has added it.

import { problemOf } from "../world/connection";
import { member, type Value, type Values } from "../world/schema";
import { inTurn, write } from "../world/writes";

/** A new value, or for an item of a list a function of the list as it is by then. */
export type Change = Value | ((current: Value) => Value);

export interface Store {
  add(name: string, value: Value): Promise<unknown>;
  /** Writes one field alone, so the others keep what the world has made of them. */
  edit(name: string, field: string | undefined, change: Change): Promise<unknown>;
  remove(name: string): Promise<unknown>;
}

/** Another client's write came first. */
export class Overtaken extends Error {}

const removed = (name: string): Error =>
  new Overtaken(`${name} was removed meanwhile, so nothing was written`);
const added = (name: string): Error =>
  new Overtaken(`${name} was added meanwhile, so nothing was written`);

export const fieldOf = (whole: Value | undefined, field: string | undefined): Value =>
  (field === undefined ? whole : member(whole, field)) ?? null;

function patch(whole: Value | undefined, field: string | undefined, change: Change): Value {
  const next = typeof change === "function" ? change(fieldOf(whole, field)) : change;
  return field === undefined ? next : { [field]: next };
}

/** By its handle, which unlike its id fits no entity of a world that has taken this one's place. */
export function entityStore(entity: string): Store {
  const setIf = (query: object, components: Values): object => ({
    ops: [
      { method: "entity.resolve", params: { entity, query } },
      { method: "entity.set", params: { entity, components } },
    ],
  });
  const mismatchMeans = (meaning: Error) => (error: unknown) => {
    throw problemOf(error).kind === "QueryMismatch" ? meaning : error;
  };
  return {
    add: (name, value) =>
      write("batch.apply", setIf({ without: [name] }, { [name]: value })).catch(
        mismatchMeans(added(name)),
      ),
    edit: (name, field, change) =>
      inTurn(async ({ read, write }) => {
        const { data } =
          typeof change === "function"
            ? await read<Values>("entity.resolve", { entity, query: { select: [name] } })
            : {};
        const value = patch(member(data, name), field, change);
        await write("batch.apply", setIf({ with: [name] }, { [name]: value }));
      }).catch(mismatchMeans(removed(name))),
    remove: (name) => write("entity.remove", { entity, components: [name] }),
  };
}

export const resourceStore: Store = {
  // A transaction cannot require that a resource is missing, so this looks just before it writes.
  add: (name, value) =>
    inTurn(async ({ read, write }) => {
      const { resources } = await read<Values>("resource.list");
      if (member(resources, name) !== undefined) throw added(name);
      await write("resource.set", { name, value });
    }),
  edit: (name, field, change) =>
    inTurn(async ({ read, write }) => {
      const { value } =
        typeof change === "function" ? await read<Values>("resource.get", { name }) : {};
      await write("batch.apply", {
        ops: [
          { method: "resource.get", params: { name } },
          { method: "resource.set", params: { name, value: patch(value, field, change) } },
        ],
      });
    }).catch((error: unknown) => {
      throw problemOf(error).kind === "MissingResource" ? removed(name) : error;
    }),
  remove: (name) => write("resource.remove", { name }),
};
