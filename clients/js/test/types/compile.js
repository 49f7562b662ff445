import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../harness.js";

/** Set TYPESCRIPT to the path of another version's typescript.js to try that. */
export const { default: ts } = await import(process.env.TYPESCRIPT ?? "typescript");

const CLIENT = join(ROOT, "clients/js");

/** Compiles files, by name, as a project that has installed the client. */
export function compile(folder, files) {
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(CLIENT, join(folder, "node_modules/worldd"));
  symlinkSync(join(CLIENT, "node_modules/@types"), join(folder, "node_modules/@types"));
  writeFileSync(join(folder, "package.json"), '{"type": "module"}');
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const settings = {
    strict: true,
    module: "node16",
    target: "es2022",
    jsx: "react-jsx",
    types: [],
  };
  const { options } = ts.convertCompilerOptionsFromJson(settings, folder);
  const roots = Object.keys(files).map((name) => join(folder, name));
  const program = ts.createProgram(roots, options);
  const source = (name) => program.getSourceFile(join(folder, name));
  return {
    /** A file's errors, as `{line, message}` with lines from 0. */
    errors: (name, file = source(name)) =>
      [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map(
        ({ start, messageText }) => ({
          line: file.getLineAndCharacterOfPosition(start).line,
          message: ts.flattenDiagnosticMessageText(messageText, "\n"),
        }),
      ),
    /** For each `let` of a file, its type's keys, with `?` after those that may be null. */
    slots(name) {
      const checker = program.getTypeChecker();
      const lets = source(name).statements.filter((each) => each.getText().startsWith("let "));
      return lets.map(({ declarationList: { declarations } }) => {
        const type = checker.getTypeAtLocation(declarations[0].name);
        return type.getProperties().map((slot) => {
          const { types = [] } = checker.getTypeOfSymbolAtLocation(slot, declarations[0]);
          return slot.name + (types.some(({ flags }) => flags & ts.TypeFlags.Null) ? "?" : "");
        });
      });
    },
  };
}
