// What `worldctl types typescript` prints, with the client's types, in one run of the compiler.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { ROOT, startDaemon, temporaryFolder, worldctl } from "./harness.js";
import { compile, ts } from "./types/compile.js";
import { INVALID, randomQueries, VALID } from "./types/queries.js";
import { AWKWARD, COMPONENTS, populate } from "./types/world.js";

const HEAD =
  `import { connect, type WireFloat } from "worldd"; import type { World } from "./world.js";
  const world = await connect<World<WireFloat>>();`.replace("\n", "");
/** As one line of source, in which `__proto__` is a key like any other. */
const literal = (value) =>
  json(value).replaceAll('"__proto__"', '["__proto__"]').replaceAll("\u2028", "\\u2028");
const json = JSON.stringify;
const fixture = (name) => readFileSync(new URL(`types/${name}`, import.meta.url), "utf8");
const lines = (statements) => [HEAD, ...statements].join("\n");

/** A statement that compiles only if the type inferred for the call takes what it really gave. */
const fits = (call, value) => `{ let real = await ${call}; real = ${literal(value)}; }`;

async function askDaemon(client) {
  const answers = { valid: [], slots: [], statements: [], refused: [] };
  const call = async (method, params) => {
    const result = await client.call(method, params);
    answers.statements.push(fits(`world.call(${json(method)}, ${json(params)})`, result));
    return result;
  };
  for (const query of VALID) {
    const { rows } = await call("query.run", { query });
    assert.ok(rows.length > 0, `${json(query)} has no rows`);
    const { mirror, ready, unsubscribe } = client.subscribe(query);
    await ready.then(unsubscribe);
    for (const { entity, data } of rows) assert.deepEqual(mirror.get(entity), data);
    if ((query.select ?? query)[0] === "*") continue;
    const isOptional = (slot) => rows.some(({ data }) => data[slot] === null);
    answers.valid.push(query);
    answers.slots.push(
      Object.keys(rows[0].data).map((slot) => slot + "?".repeat(isOptional(slot))),
    );
  }
  for (const query of randomQueries(80, 7)) {
    await call("query.run", { query }).catch(() => answers.refused.push(query));
  }
  const values = { n: ["count"], sum: ["sum", "Speed"], low: ["min", "Gold"], mid: ["avg", "in"] };
  await call("query.aggregate", { query: "", by: ["Team", "ChildOf", "Speed", "Gold"], values });
  await call("entity.get", { entity: 2 });
  await call("entity.resolve", { entity: 2, query: "Likes" });
  await call("query.single", { query: "@1, Mood" });
  await call("resource.get", { name: "Gold" });
  for (const method of ["component.list", "procedure.list", "world.info"]) await call(method, {});
  return answers;
}

test("the_compiler_knows_a_world_as_the_daemon_does", async (t) => {
  const { address, control } = await startDaemon(t, { components: COMPONENTS });
  await populate(control);
  const folder = temporaryFolder(t);
  writeFileSync(join(folder, "dump.json"), json((await control.call("world.dump")).data));
  const answers = await askDaemon(control);
  const page = readFileSync(join(ROOT, "docs/typescript.md"), "utf8");
  const examples = [...page.matchAll(/^```(tsx?)\n(.*?)^```/gms)].map(([, language, code], at) => [
    `example-${at}.${language}`,
    code.includes("connect<") ? code : `${HEAD.replace("<WireFloat>", "")}\n${code}`,
  ]);
  const files = {
    "world.ts": await worldctl(address, "types", "typescript"),
    "file-world.ts": await worldctl(address, "types", "typescript", join(folder, "dump.json")),
    ...Object.fromEntries(
      ["right.ts", "wrong.ts", "plain.ts"].map((name) => [name, fixture(name)]),
    ),
    ...Object.fromEntries(examples),
    "answers.ts": lines(answers.statements),
    "slots.ts": lines(
      answers.valid.map(
        (query, at) => `let d${at} = world.subscribe(${json(query)}).mirror.get(1)!;`,
      ),
    ),
    "invalid.ts": lines(
      INVALID.map(([query, why]) => `world.subscribe(${json(query)}); // error: ${why}`),
    ),
    "moods.ts": lines([
      `const all: Record<World["components"]["Mood"], 1> = ` +
        literal(Object.fromEntries(AWKWARD.map((value) => [value, 1]))),
    ]),
  };
  const compiled = compile(folder, files);

  /** Only the lines that end in `// error: TEXT` fail, each with that text in its message. */
  function assertErrors(name) {
    const source = files[name].split("\n");
    const reasons = source.map((line) => line.split("; // error: ")[1]);
    const errors = compiled.errors(name);
    const surprises = errors.filter(({ line }) => !reasons[line]);
    reasons.forEach((reason, line) => {
      const message = errors.find((error) => error.line === line)?.message ?? "it compiles";
      if (reason && !message.includes(reason)) surprises.push({ line, message });
    });
    const report = surprises.map(
      ({ line, message }) => `${name}:${line + 1}: ${source[line].slice(0, 200)}\n${message}`,
    );
    assert.ok(report.length === 0, report.join("\n\n"));
  }

  await t.test("awkward_names_and_values_give_valid_code_and_stay_text", () => {
    for (const name of ["world.ts", "file-world.ts", "moods.ts"]) assertErrors(name);
  });

  await t.test("right_programs_compile_and_have_exact_types", () => assertErrors("right.ts"));

  await t.test("programs_without_a_world_compile_as_before", () => assertErrors("plain.ts"));

  await t.test("wrong_programs_fail_each_for_its_own_reason", () => assertErrors("wrong.ts"));

  await t.test("the_manuals_examples_compile_or_fail_as_it_says_and_the_first_runs", async () => {
    for (const [name] of examples) assertErrors(name);
    const source = examples[0][1].replace("localhost:7373", address);
    const { outputText } = ts.transpileModule(source, { compilerOptions: { target: "es2022" } });
    writeFileSync(join(folder, "watch.mjs"), outputText);
    const { stdout } = await promisify(execFile)(process.execPath, [join(folder, "watch.mjs")]);
    assert.match(stdout, /^berg 40\.0$/m);
  });

  await t.test("what_the_daemon_gives_fits_the_inferred_types", () => {
    assert.ok(answers.refused.length < answers.statements.length / 3);
    assertErrors("answers.ts");
  });

  await t.test("inferred_rows_have_the_daemons_slots_and_are_null_only_where_it_gives_null", () => {
    assertErrors("slots.ts");
    const byQuery = (slots) => slots.map((names, at) => [answers.valid[at], names.sort().join()]);
    assert.deepEqual(byQuery(compiled.slots("slots.ts")), byQuery(answers.slots));
  });

  await t.test(
    "queries_that_the_daemon_refuses_do_not_compile_and_the_message_says_why",
    async () => {
      for (const [query] of INVALID) await assert.rejects(control.call("query.run", { query }));
      assertErrors("invalid.ts");
    },
  );
});

test("no_declaration_bounds_an_infer_since_older_compilers_cannot_parse_that", () => {
  const folder = join(ROOT, "clients/js");
  const names = readdirSync(join(folder, "types")).map((name) => `types/${name}`);
  for (const name of ["worldd.d.ts", ...names]) {
    const text = readFileSync(join(folder, name), "utf8");
    const visit = (node) => {
      assert.ok(!(ts.isInferTypeNode(node) && node.typeParameter.constraint), `${name}: use As`);
      ts.forEachChild(node, visit);
    };
    visit(ts.createSourceFile(name, text, ts.ScriptTarget.Latest));
  }
});
