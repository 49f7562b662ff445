// This compiles. `same` holds only for the very same type.
import { connect } from "worldd";
import type { Client, Data, Op, Patch, Query, QuerySpec, Row, RowData, Stream } from "worldd";
import type { AnyQuery, CheckedQuery, SubscribeOptions, TypedClient, WireFloat, WorldTypes } from "worldd";
import { Netcode } from "worldd/netcode";
import { useQuery, type QueryOptions } from "worldd/react";
import type { World as FileWorld } from "./file-world.js";
import type { Position, Sprite, World } from "./world.js";

type Equal<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function same<Expected>(): <Actual>(
  actual: Actual,
  ...differs: Equal<Expected, Actual> extends true ? [] : [never]
) => void;
declare const n: number, text: string, flag: boolean, anything: any;
declare const anyQuery: Query, anySpec: QuerySpec, names: string[];

const world = await connect<World>();
const exact = await connect<World<WireFloat>>("localhost:7373", { world: "main" });
const first = <D>(stream: { mirror: { values(): Iterable<D> } }) => [...stream.mirror.values()][0]!;

// Streams.
const stream = world.subscribe("Position, ?Sprite, Frozen", {
  added: (_, data) => same<{ Position: Position; Sprite: Sprite | null }>()(data),
  changed: (_, data) => data.Position.x + 1,
  frame() {
    stream.mirror.column("Sprite", "frame");
  },
  order: [["Health", "desc"], [{ distance: { component: "Spot", around: "ship" } }, "asc"]],
  limit: 3,
  resources: ["Gold", "Position"],
});
same<Readonly<{ Gold?: `${bigint}`; Position?: Position }>>()(stream.resources);
await stream.move({ component: "Place", axes: ["lon", "lat"], center: [0, 0], radius: 1 });
world.subscribe("?Health").mirror.column("Health");
world.subscribe(null, { events: ["hit"], event: ({ data }) => data.damage });
same<{ Speed: WireFloat }>()(first(exact.subscribe("Speed")));
same<{ Position: { x: number }; Team: "red" | "blue" }>()(first(world.subscribe("Position.x, Team")));
same<{ Likes: Row<{ Name: string }>[] }>()(first(world.subscribe("Likes -> (Name)")));
same<{ Name: string } | { Health: number }>()(first(world.subscribe(flag ? "Name" : "Health")));
same<{ hp: number | null }>()(first(world.subscribe({ select: { hp: { optional: "Health" } } })));
const spec = { select: ["Name"], where: [["Health", "<", 1]] } as const;
same<{ Name: string }>()(first(world.subscribe(spec)));
same<number | undefined>()(first(world.subscribe("*, Name")).Health);
same<string>()(first(world.subscribe("*, Name")).Name);

// What is known only at run time.
same<{ Name: string }>()(first(world.subscribe(`within(Position, ${n}, ${n}, 5), Name, @${n}`)));
same<{ Name: string }>()(first(world.subscribe(`Name == "${text}", Name, Health < ${n}`)));
same<{ Name: string }>()(first(world.subscribe(`Health in [${text}], Team == ${text}, Name`)));
same<{ Name: string }>()(first(world.subscribe(`$self, Team == $self.Team, Name`)));
same<{ Name: string }>()(first(world.subscribe({ select: ["Name"], with: names })));
same<Data>()(first(world.subscribe(`Name, ${text}`)));
same<Data>()(first(world.subscribe(`Name${text}`)));
same<Data>()(first(world.subscribe(`${text}, Name`)));
same<Data>()(first(world.subscribe(`Name, Position.${text} > 1`)));
same<Data>()(first(world.subscribe(`Name, Health ${text} 1`)));
same<Data>()(first(world.subscribe(`Name, ChildOf -> (${text})`)));
same<Data>()(first(world.subscribe(text)));
same<Data>()(first(world.subscribe(anything)));
same<Data>()(first(world.subscribe(anyQuery)));
same<Data>()(first(world.subscribe(anySpec)));
same<Data>()(first(world.subscribe({ select: names, filter: anySpec.filter })));
same<Data>()(first(world.subscribe({ select: names as ("Name" | "Health")[] })));
same<{ Name: string }>()(first(world.subscribe(`Name in [${text}, "]"], ChildOf(${n}), Name`)));
same<{ Name: string }>()(first(world.subscribe(`Name, Health < ${anything}`)));
same<{ Name: string }>()(first(world.subscribe(`Name, @${anything}`)));
same<Data>()(first(world.subscribe(`Name, ${anything}${anything}`)));
same<Data>()(first(world.subscribe({ select: flag ? ["Name"] : ["Health"] })));
same<Data>()(first(world.subscribe({ select: ["Name", flag ? "Health" : "Team"] })));
same<Data>()(first(world.subscribe({ select: { it: { read: flag ? "Name" : "Frozen" } } })));
same<Data>()(first(world.subscribe({ select: { at: { read: "Position", fields: [flag ? "x" : "y"] } } })));
same<Data>()(first(world.subscribe({ select: { at: { read: "Position", fields: flag ? ["x"] : undefined } } })));
same<Data>()(first(world.subscribe({ select: { ...(flag && { hp: { read: "Health" } as const }) } })));
same<{ up: Row[] }>()(first(world.subscribe({ select: { up: { join: "ChildOf", query: flag ? "Name" : "Health" } } })));
world.subscribe(text).mirror.column("Any", "field");

// Aggregates.
const totals = world.subscribe("Health", {
  aggregate: {
    by: ["Team"],
    values: { n: ["count"], all: ["sum", "Gold"], mean: ["avg", "Health"], top: ["max", "Gold"] },
  },
  group: ([team], values) => [same<"red" | "blue" | null>()(team), values?.n.toFixed()],
});
same<{ n: number; all: number; mean: number | null; top: `${bigint}` | null } | undefined>()(
  totals.groups.get("red"),
);
const { groups } = await world.call("query.aggregate", {
  query: "",
  by: ["ChildOf", "Sprite.image"],
  values: { west: ["min", "Position.x"] },
});
same<readonly [number | null, string | null]>()(groups[0]!.key);
same<{ west: number | null }>()(groups[0]!.values);

// Calls.
await world.call("server.ping");
await world.call("world.step", flag ? { count: 2 } : undefined);
same<number>()((await world.call("world.step", { count: 2 })).tick);
same<string>()((await world.call("world.list")).worlds[0]!.name);
await world.call("component.define", { name: "New", type: "enum", values: ["a"] });
const patch: Patch<World> = { Position: { x: NaN }, Frozen: true, World: { class: 1 }, class: {} };
const { entity } = await world.call("entity.spawn", { components: patch, once: true });
await world.call("entity.set", {
  entity,
  components: {
    Gold: 2n ** 63n,
    Spot: new Float32Array(3),
    Stats: { owner: "ship", notes: { any: [1] }, seen: [1, "2"], on: [true, false] },
    ChildOf: "ship",
    Likes: [1, "ship"],
    Mood: "*/ x /*",
    constructor: 1,
  },
});
await world.call("entity.set", { entity, components: first(world.subscribe("*")) });
await exact.call("entity.set", { entity, components: first(exact.subscribe("Position, Stats, Spot")) });
await world.call("batch.set", {
  entities: stream.mirror.entities,
  columns: { Position: { x: stream.mirror.column("Position", "x") }, Name: ["a"], Spot: [[1, 2, 3]] },
  remove: ["Frozen"],
});
const got = await world.call("entity.get", { entity, components: ["Health"], at: new Date() });
same<{ Health?: number }>()(got.components);
same<Sprite | undefined>()((await world.call("entity.get", { entity })).components.Sprite);
await world.call("resource.set", { name: "Position", value: { y: 1 } });
same<`${bigint}`>()((await world.call("resource.get", { name: "Gold" })).value);
same<number | undefined>()((await world.call("resource.list")).resources.Health);
same<{ Name: string }>()((await world.call("query.run", { query: "Name" })).rows[0]!.data);
same<{ Name: string }>()((await world.call("query.at", { query: { select: ["Name"] }, index: 0 })).data);
same<Row<{ Name: string }>>()(await world.call("query.single", { query: "Name" }));
same<Row<{ Name: string }> | null>()(await world.call("query.single", { query: "Name", optional: true }));
same<{ Name: string }>()((await world.call("entity.resolve", { entity, query: "Name" })).data);
same<{ Name: string }>()((await world.call("query.at", { query: `Name, Health < ${n}`, index: 0 })).data);
const { query } = await world.call("query.register", { query: "mut Position, Name" });
same<string>()((await world.call("query.run", { query })).rows[0]!.data.Name);
same<Data>()((await world.call("query.run", { query: n })).rows[0]!.data);
same<Data>()((await world.call("query.run", anything)).rows[0]!.data);
await world.call("query.update", { query, rows: [{ entity, data: { Position: { x: 1 } } }] });
await world.call("query.unregister", { query });
await world.call("auth.issue", { entity, read: ["Name"], call: ["buy"], sees: "Team == $self.Team", read_where: { Gold: "$self" } });
const { results } = await world.call("batch.apply", {
  ops: [
    { method: "entity.spawn", params: { components: { Health: 1 } }, as: "a" },
    { method: "resource.get", params: { name: "Health" } },
    { method: "entity.link", params: { entity: "$a", relation: "Likes", target: entity } },
    { method: "entity.spawn" },
  ],
});
same<[{ entity: number }, { value: number }, {}, { entity: number }]>()(results);
const ops: Op<World>[] = names.map((Name) => ({ method: "entity.spawn", params: { components: { Name } } }));
ops.push({ method: "resource.set", params: { name: "Health", value: 1 } });
ops.push({ method: "batch.despawn", params: { query: "Frozen" } });
ops.push({ method: "procedure.call", params: { name: "buy", args: { item: "swords" } } });
await world.call("batch.apply", { ops, once: true });
await world.call("batch.apply", { ops: [...ops, { method: "entity.despawn", params: { entity } }] });

// Procedures, inputs and the past.
await world.procedure("rest");
await world.procedure("rest", undefined, { once: true });
await world.procedure("2nd.gift:to-all", { to: "ship", coins: 5n });
same<{ left: number }>()(await world.procedure<{ left: number }>("buy", { item: "swords" }));
await world.call("procedure.call", { name: "buy", args: { item: "potions", count: 2 } });
world.sendInput({ fire: true });
const { changes } = await world.history("ship", ["Health"], { since: 1 });
same<{ Health?: number | null }>()(changes[0]!.components);
same<Sprite | null | undefined>()((await world.history("ship")).changes[0]!.components.Sprite);

// A world file tells of no scripts.
const loaded = await connect<FileWorld>();
await loaded.procedure("any", { thing: 1 });
loaded.sendInput({ thing: 1 });
same<{ Health: number }>()(first(loaded.subscribe("Health")));

// As a plain client.
const plain: Client = world;
const plainStream: Stream = stream;
const shown = new Netcode(world).interpolate<RowData<World, "Position">>("Position");
same<Position | undefined>()(shown.get(1)?.Position);
const widen = <W extends WorldTypes>(client: TypedClient<W>): Client => client;

// Options that are kept or passed on.
type Shape = "order" | "aggregate" | "resources";
declare const passed: Omit<SubscribeOptions<RowData<World, "Name">>, Shape>, hooked: Omit<QueryOptions, Shape>;
const ranking = { order: [["Health", "desc"]], limit: 1 } as const;
const ball = { component: "Position" as const, center: [0, 0], radius: 1 };
same<{ Name: string }>()(first(world.subscribe("Name", passed)));
same<{ Name: string }>()(useQuery(world, "Name", hooked).rows[0]!.data);
await world.subscribe("Name", ranking).move(ball);

// The hook.
const live = useQuery(flag ? world : null, "Name, ?Health", { resources: ["Gold"], limit: 1 });
same<readonly Row<{ Name: string; Health: number | null }>[]>()(live.rows);
same<`${bigint}` | undefined>()(live.resources.Gold);
same<string>()(useQuery(world, flag ? "Name" : null).rows[0]!.data.Name);
const teams = useQuery(world, "", { aggregate: { by: ["Team"], values: { n: ["count"] } } });
same<{ key: readonly ["red" | "blue" | null]; values: { n: number } }>()(teams.groups[0]!);
same<Data>()(useQuery(plain, "Anything").rows[0]!.data);
same<{ A: 1 }>()(useQuery<{ A: 1 }>(plain, "A", { order: [["A", "asc"]], limit: 1 }).rows[0]!.data);

// A function that passes a query on.
const watch = <Q extends AnyQuery>(query: CheckedQuery<World, Q>) => world.subscribe(query);
const useRows = <Q extends AnyQuery>(query: CheckedQuery<World, Q>) => useQuery(world, query).rows;
same<{ Name: string }>()(first(watch("Name")));
same<{ Name: string }>()(useRows("Name")[0]!.data);
