// Every write of the page. They go one at a time, in the order that the user confirmed them, so one
// that builds on a value it has read never undoes the one before.

import { inPast } from "../past/moment";
import { callServer } from "./connection";
import { followWrite } from "./poll";
import { world } from "./worlds";

/** Calls on the world that was open when the user confirmed, since a write may outlast its view. */
export interface Turn {
  read: <Result>(method: string, params?: object) => Promise<Result>;
  /** Resolves once the editors on show have what came of it. */
  write: <Result>(method: string, params?: object) => Promise<Result>;
}

let last: Promise<unknown> = Promise.resolve();

export function inTurn<Result>(action: (turn: Turn) => Promise<Result>): Promise<Result> {
  if (inPast.peek()) return Promise.reject(new Error("The past is read-only."));
  const name = world.peek();
  const read: Turn["read"] = (method, params) => callServer(method, { world: name, ...params });
  async function write<Result>(method: string, params?: object): Promise<Result> {
    const [result] = await Promise.all([read<Result>(method, params), followWrite()]);
    return result;
  }
  const done = last.then(() => action({ read, write }));
  last = done.catch(() => {});
  return done;
}

export const write = <Result>(method: string, params?: object): Promise<Result> =>
  inTurn((turn) => turn.write(method, params));
