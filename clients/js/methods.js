// Turns what `rpc.discover` gives into types/methods.d.ts. `make js-methods` writes that file, and
// test/methods.test.js fails when it is stale.

/** @typedef {Record<string, any>} Schema */

/** In params, these named schemas are left to types/calls.d.ts, which knows the world. */
const OPEN = ["ComponentName", "Values", "Query", "Region", "OrderKey", "Moment"];

/** These named schemas are the client's own public types. */
const IMPORTED = ["Change", "Data", "EntityReference", "Row"];

/**
 * @typedef {object} Use
 * @property {Set<string>} named Gathers the named schemas that are referred to.
 * @property {boolean} [isParam]
 */

/**
 * @param {Schema} schema
 * @param {Use} use
 * @returns {string}
 */
function typeOf(schema, use) {
  if (schema.$ref) {
    const name = schema.$ref.split("/").at(-1);
    if (use.isParam && OPEN.includes(name)) return `Open["${name}"]`;
    if (!IMPORTED.includes(name)) use.named.add(name);
    return name;
  }
  if (schema.anyOf) return listOf(schema.anyOf, use).join(" | ");
  if ("const" in schema) return JSON.stringify(schema.const);
  if (schema.enum) return listOf(schema.enum.map(constant), use).join(" | ");
  if (schema.type === "array") return (use.isParam ? "readonly " : "") + arrayOf(schema, use);
  if (schema.type === "object") return objectOf(schema, use);
  return schema.type === "integer" ? "number" : (schema.type ?? "any");
}

const constant = (/** @type {unknown} */ value) => ({ const: value });

/** @type {(schemas: Schema[], use: Use) => string[]} */
const listOf = (schemas, use) => schemas.map((schema) => typeOf(schema, use));

/** @type {(schema: Schema, use: Use) => string} */
function arrayOf({ items = {} }, use) {
  if (Array.isArray(items)) return `[${listOf(items, use).join(", ")}]`;
  const item = typeOf(items, use);
  return /^readonly | \| /.test(item) ? `(${item})[]` : `${item}[]`;
}

/** @type {(schema: Schema, use: Use) => string} */
function objectOf({ properties, required = [], additionalProperties }, use) {
  if (!properties) return `{ [name: string]: ${typeOf(additionalProperties || {}, use)} }`;
  const members = Object.entries(properties).map(
    ([name, schema]) => `${name}${required.includes(name) ? "" : "?"}: ${typeOf(schema, use)}`,
  );
  return members.length > 0 ? `{ ${members.join("; ")} }` : "{}";
}

/** @type {(text: string | undefined, indent: string) => string} */
const comment = (text, indent) =>
  text ? `${indent}/** ${text.replaceAll("*/", "*\\/")} */\n` : "";

/** @type {(method: Schema, named: Set<string>) => string} */
function paramsOf({ name, summary, params }, named) {
  const members = params.map((/** @type {Schema} */ param) => {
    const type = typeOf(param.schema, { named, isParam: true });
    const key = param.name + (param.required ? "" : "?");
    return `${comment(param.description, "    ")}    ${key}: ${type};\n`;
  });
  const type = members.length > 0 ? `{\n${members.join("")}  }` : "{ [name: string]: never }";
  return `${comment(summary, "  ")}  "${name}": ${type};\n`;
}

/** @type {(method: Schema, named: Set<string>) => string} */
const resultOf = ({ name, result }, named) =>
  `${comment(result.description, "  ")}  "${name}": ${typeOf(result.schema, { named })};\n`;

/** @param {{methods: Schema[], components: Schema}} document */
export function declareMethods({ methods, components }) {
  /** @type {Set<string>} */
  const named = new Set();
  const params = methods.map((method) => paramsOf(method, named));
  const results = methods.map((method) => resultOf(method, named));
  const ops = methods.filter((method) => method["x-batch-op"]).map(({ name }) => `\n  | "${name}"`);
  const declarations = [
    "// Written by `make js-methods` from `rpc.discover`. Run that again rather than edit this.\n",
    `import type { ${IMPORTED.join(", ")} } from "../worldd.js";\n`,
    `export type OpenName = ${OPEN.map((name) => `"${name}"`).join(" | ")};\n`,
    "export interface MethodParams<Open extends Record<OpenName, unknown>> {\n" +
      `${params.join("")}}\n`,
    `export interface MethodResults {\n${results.join("")}}\n`,
    `export type BatchMethod =${ops.join("")};\n`,
  ];
  // The set grows as these refer to others.
  for (const name of named) {
    const schema = components.schemas[name];
    const type = typeOf(schema, { named });
    declarations.push(`${comment(schema.description, "")}export type ${name} = ${type};\n`);
  }
  return declarations.join("\n");
}
