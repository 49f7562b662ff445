// Without a `World`, this compiles as it does against the types of release 0.1.
import { connect } from "worldd";
import type { Client, ConnectOptions, Query, Results, Row, Stream, SubscribeOptions } from "worldd";

declare const method: string, query: Query, fake: Client;

const world = await connect();
(await world.call("any.method", { any: 1 })).anything;
(await world.call(method)).anything;
(await world.call("world.info")).anything;
(await world.call<"query.run">("query.run", { query: "Any" })).rows[0].data.Any.field;
world.subscribe("Any, ?Thing", { added: (_, data) => data.Any.field }).mirror.column("Any", "field");
const stream: Stream<{ A: number }> = world.subscribe<{ A: number }>(query, {});
const rows: Results["query.run"]["rows"] = [] as Row[];

const annotated: Client = await connect("host:1", { token: "secret" });
const inferred: Awaited<ReturnType<typeof connect>> = fake;
inferred.subscribe<{ A: number }>("A");
const options: ConnectOptions | undefined = ([] as unknown as Parameters<typeof connect>)[1];
const open: (address: string) => Promise<Client> = connect;
const clients: Client[] = await Promise.all(["a:1"].map((address) => connect(address)));
const wrapped: typeof connect = (address, options) => connect(address, options);
const mocked: typeof connect = async () => fake;

abstract class Logged implements Pick<Client, "call" | "subscribe"> {
  call(method: string, params?: object): Promise<any> {
    return world.call(method, params);
  }
  subscribe<D>(query: Query | null, options?: SubscribeOptions<D>): Stream<D> {
    return world.subscribe(query, options);
  }
}

declare module "worldd" {
  interface Results {
    "my.method": { mine: number };
  }
}
const { mine }: { mine: number } = await world.call("my.method");
