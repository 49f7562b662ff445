// Each line that is marked fails to compile, with a message that holds the mark's text.
import { connect, type Op, type WireFloat } from "worldd";
import { useQuery } from "worldd/react";
import type { World } from "./world.js";

declare const n: number, entity: number;
const world = await connect<World>();
const exact = await connect<World<WireFloat>>();

world.subscribe("Position", { added: (_, data) => data.Sprite }); // error: 'Sprite' does not exist
world.subscribe("Position.x", { added: (_, data) => data.Position.y }); // error: 'y' does not exist
world.subscribe("Name, Frozen", { added: (_, data) => data.Frozen }); // error: 'Frozen' does not exist
world.subscribe("Health < 5", { added: (_, data) => data.Health }); // error: 'Health' does not exist
world.subscribe("?Sprite", { changed: (_, data) => data.Sprite.image }); // error: possibly 'null'
world.subscribe("Name", { added: (_, data: { Name: string; Gold: 1 }) => data }); // error: 'Gold' is missing
exact.subscribe("Speed", { added: (_, data) => data.Speed * 2 }); // error: arithmetic
world.subscribe("Gold", { added: (_, data) => data.Gold * 2 }); // error: arithmetic
world.subscribe(`Positon, Health < ${n}`); // error: no component 'Positon'
world.subscribe(`Health < ${n}, Positon`, {}); // error: no component 'Positon'
world.subscribe("Name", { limt: 1 }); // error: 'limt'
world.subscribe("Name", { order: [["Helth", "asc"]], limit: 1 }); // error: "Helth"
world.subscribe("Name", { aggregate: { by: ["Tem"] } }); // error: "Tem"
world.subscribe("Name", { aggregate: { values: { all: ["sum", "Name"] } } }); // error: "sum"
world.subscribe(null, { resources: ["Frozen"] }); // error: "Frozen"
world.subscribe(null, { resources: ["Gold"] }).resources.Health; // error: 'Health' does not exist
world.subscribe("Position").mirror.column("Position", "z"); // error: "z"
world.subscribe("Position, Health").mirror.column("Position"); // error: "Position"
world.subscribe("Position").move({ component: "Positon", center: [0, 0], radius: 1 }); // error: "Positon"
world.history("ship", ["Helth"]); // error: "Helth"

world.call("entity.spwan", {}); // error: "entity.spwan"
world.call("entity.get"); // error: "entity.get"
world.call("entity.get", undefined); // error: 'undefined' is not assignable
world.call("entity.spawn", { component: {} }); // error: 'component' does not exist
world.call("entity.set", { entity }); // error: 'components' is missing
world.call("server.ping", { loud: true }); // error: 'never'
world.call("world.step", { count: "2" }); // error: 'string' is not assignable to type 'number'
(await world.call("entity.spawn")).entities; // error: 'entities' does not exist
world.call("entity.spawn", { components: { Positon: {} } }); // error: 'Positon' does not exist
world.call("entity.spawn", { components: { Position: { z: 1 } } }); // error: 'z' does not exist
world.call("entity.set", { entity, components: { Position: { x: "left" } } }); // error: 'string' is not assignable
world.call("entity.set", { entity, components: { Team: "green" } }); // error: "green"
world.call("entity.set", { entity, components: { Frozen: false } }); // error: 'false'
world.call("entity.set", { entity, components: { Spot: [1, 2] } }); // error: '[number, number]' is not
world.call("entity.set", { entity, components: { Gold: "lots" } }); // error: "lots"
world.call("entity.set", { entity, components: { Likes: 1 } }); // error: 'number' is not assignable
world.call("entity.set", { entity, components: { constructor: "1" } }); // error: 'string' is not assignable
world.call("entity.get", { entity, components: ["Helth"] }); // error: "Helth"
world.call("entity.link", { entity, relation: "Health", target: 1 }); // error: "Health"
world.call("batch.spawn", { count: 1, columns: { Position: { x: 1 } } }); // error: 'number' is not assignable
world.call("batch.set", { query: "Frozn", components: {} }); // error: no component 'Frozn'
world.call("batch.apply", { ops: [{ method: "world.step" }] }); // error: "world.step"
world.call("batch.apply", { ops: [{ method: "entity.spawn", params: { tll: 1 } }] }); // error: 'tll' does not exist
world.call("batch.apply", { ops: [{ method: "batch.despawn", params: { query: "Frozn" } }] }); // error: no component 'Frozn'
const op: Op<World> = { method: "entity.spawn", params: { components: { Helth: 1 } } }; // error: 'Helth' does not exist
world.call("resource.set", { name: "Gld", value: 1 }); // error: "Gld"
world.call("resource.set", { name: "Health", value: "full" }); // error: 'string' is not assignable to type 'number'
world.call("query.run", { query: "Name", order: [["Position.z", "asc"]] }); // error: "Position.z"
world.call("query.aggregate", { query: "", values: { top: ["max", "Helth"] } }); // error: "Helth"
world.call("query.csv", { query: "", by: ["Tem"] }); // error: "Tem"
world.call("query.update", { query: "mut Speed, Health", rows: [{ entity, data: { Health: 1 } }] }); // error: 'Health' does not exist
(await world.call("query.single", { query: "Name", optional: true })).entity; // error: possibly 'null'
world.call("auth.issue", { entity, sees: "Tem == $self.Team" }); // error: no component 'Tem'
world.call("auth.issue", { entity, read_where: { Gld: "$self" } }); // error: no component 'Gld'

world.procedure("bye", {}); // error: "bye"
world.procedure("buy"); // error: "buy"
world.procedure("buy", { count: 1 }); // error: 'item' is missing
world.procedure("buy", { item: "shields" }); // error: "shields"
world.procedure("buy", { item: "swords", cont: 1 }); // error: 'cont' does not exist
world.procedure("rest", { hours: 1 }); // error: 'never'
world.call("procedure.call", { name: "buy", args: { item: 1 } }); // error: "swords"
world.call("procedure.call", { name: "buy" }); // error: 'args' is missing
world.sendInput({ fier: true }); // error: 'fier' does not exist
world.sendInput({ x: true }); // error: 'boolean' is not assignable

useQuery(world, "Positon"); // error: no component 'Positon'
useQuery(world, "Name").rows[0]!.data.Health; // error: 'Health' does not exist
useQuery(world, "Name", { order: [["Helth", "asc"]], limit: 1 }); // error: "Helth"
