import assert from "node:assert/strict";
import { test } from "node:test";
import { decode } from "../worldd/decode.js";
import { encode } from "../worldd/encode.js";
import { Link } from "../worldd/link.js";
import { selectsEverything, withRegion } from "../worldd/query.js";
import { socketUrl } from "../worldd/socket.js";
import { seeded } from "./random.js";

const PADDING = "x".repeat(3000);

function frame(data) {
  const params = `{"stream":1,"changed":[{"entities":[1,2],"data":${data}}],"later":"${PADDING}"}`;
  return `{"jsonrpc":"2.0","method":"stream.frame","params":${params}}`;
}

function plain(value) {
  if (value instanceof Float64Array) return [...value];
  if (Array.isArray(value) || typeof value !== "object" || value === null) {
    return value?.map?.(plain) ?? value;
  }
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, plain(item)]));
}

function assertReadsAsJson(text) {
  for (const message of [text, Buffer.from(text)]) {
    assert.deepEqual(plain(decode(message)), JSON.parse(text));
  }
}

test("decimals_of_up_to_15_digits_are_read_exactly_into_typed_arrays", () => {
  const random = seeded(1);
  const digits = (count) => Array.from({ length: count }, () => random(10)).join("");
  const numbers = Array.from({ length: 30000 }, () => {
    const whole = String(Number(digits(1 + random(15))));
    const fraction = digits(random(16 - whole.length));
    return `${random(2) ? "-" : ""}${whole}${fraction && "."}${fraction}`;
  });
  const text = frame(`{"P":{"x":[${numbers}]}}`);
  assert.ok(decode(text).params.changed[0].data.P.x instanceof Float64Array);
  assertReadsAsJson(text);
});

test("every_other_column_reads_as_it_does_with_JSON_parse", () => {
  const columns = [
    "[]",
    "[-0,0]",
    "[1,1e-7]",
    "[1.5E+21]",
    "[0.1,0.30000000000000004]",
    "[9007199254740993]",
    '[1,"NaN"]',
    "[1,null]",
    "[true,false]",
    "[[1,2],[3,4]]",
    "[ 1 , 2 ]",
    `[${Array(40000).fill(7)}]`,
    '["a]\\"},","\\\\","雪\\n\\ud83d\\ude00","\ufeff"]',
    '[{"x":[1,{"y":"}"}]},[]]',
  ];
  for (const column of columns) {
    assertReadsAsJson(frame(`{"A":${column},"B":{"f":${column},"g":[1]},"C":null,"D":{}}`));
  }
  assertReadsAsJson(frame('{ "__proto__" : { "__proto__" : [1,2] } , "a\\"b" : [3,4] }'));
});

test("a_frame_cut_short_is_a_syntax_error", () => {
  const start = `{"jsonrpc":"2.0","method":"stream.frame","params":{"later":"${PADDING}",`;
  const rest = '"added":[{"entities":[1,2],"data":{"P":{"x":[-1.5,2]},"N":["a\\"","b"]}}]}}';
  for (let length = 0; length < rest.length; length++) {
    assert.throws(() => decode(start + rest.slice(0, length)), SyntaxError);
  }
});

test("what_JSON_lacks_is_spelt_as_the_protocol_does", () => {
  const params = { a: [NaN, -Infinity], b: 2n ** 63n, c: Float32Array.of(0.5, NaN), d: undefined };
  assert.equal(
    encode(params),
    '{"a":["NaN","-Infinity"],"b":"9223372036854775808","c":[0.5,"NaN"]}',
  );
});

test("only_a_top_level_star_selects_everything", () => {
  for (const query of ["*", " +Frozen , * ", { select: "*" }]) assert.ok(selectsEverything(query));
  for (const query of ['?A, Name == "a\\",*,"', "?A, ChildOf -> (B, *, C)", {}, null]) {
    assert.ok(!selectsEverything(query));
  }
});

test("a_region_replaces_only_the_top_level_within", () => {
  const region = { component: "P", center: [1, -2], radius: 3 };
  assert.equal(
    withRegion("R -> (within(P, 0, 0, 1)), within(P, 0, 0, 1), P", region),
    "R -> (within(P, 0, 0, 1)), within(P, 1, -2, 3), P",
  );
  assert.equal(withRegion("P", { component: "P", min: [0, 0], max: [1, 1] }), undefined);
});

test("addresses_become_websocket_urls", () => {
  assert.equal(socketUrl("localhost:7373").href, "ws://localhost:7373/ws");
  assert.equal(socketUrl("[::1]:7373").href, "ws://[::1]:7373/ws");
  assert.equal(socketUrl("https://localhost").href, "wss://localhost/ws");
  assert.equal(socketUrl(new URL("ws://localhost/game/ws#x")).href, "ws://localhost/game/ws");
  for (const address of ["", "ftp://localhost", "localhost:port"]) {
    assert.throws(() => socketUrl(address), /is not an address/);
  }
});

test("an_ack_goes_with_the_next_input_unless_none_comes_or_another_frame_does", (t) => {
  const { mock } = t.mock.method(globalThis, "setTimeout", () => 1);
  const sent = [];
  const send = (text) => sent.push([JSON.parse(text)].flat().map(({ params }) => params.cursor));
  const link = new Link({ send, close() {} }, 60000);
  t.after(() => link.close(new Error("done")));
  link.acknowledge(1, "alone", true);
  link.sendInput({ cursor: "first" });
  link.acknowledge(1, "a", true);
  link.acknowledge(2, "b", true);
  link.sendInput({ cursor: "second" });
  link.acknowledge(1, "passed", true);
  link.acknowledge(1, "c", true);
  link.acknowledge(3, "fixed", false);
  link.acknowledge(1, "late", true);
  const [ring, delayMs] = mock.calls.at(-1).arguments;
  assert.equal(delayMs, 50);
  ring();
  assert.deepEqual(sent, [["alone"], ["first"], ["second", "a", "b"], ["c"], ["fixed"], ["late"]]);
});
