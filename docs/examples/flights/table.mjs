// Reads the rows of a file of comma-separated values, as editors and spreadsheets save them.

import { readFileSync } from "node:fs";
import { CsvError, parse } from "csv-parse/sync";

/** @typedef {{line: number, cells: string[]}} Row */

/** @type {(file: string, line: number, cause: string) => Error} */
export const badLine = (file, line, cause) => new Error(`${file}, line ${line}: ${cause}`);

/**
 * Gives the rows that are not blank. `\N`, a database's word for no value, becomes "".
 * @param {string} file
 * @returns {Row[]}
 */
export function readTable(file) {
  /** @type {Row[]} */
  const rows = [];
  let line = 1; // Where the next record starts.
  try {
    const bytes = readFileSync(file);
    parse(bytes, {
      bom: true,
      delimiter: commonest([",", ";", "\t"], bytes.toString("latin1", 0, 65536)),
      record_delimiter: ["\r\n", "\n", "\r"],
      relax_column_count: true,
      trim: true,
      on_record(record, { lines }) {
        const cells = record.map((cell) => (cell === "\\N" ? "" : cell.trim().normalize()));
        if (cells.some(Boolean)) rows.push({ line, cells });
        line = lines + 1;
        return null;
      },
    });
  } catch (error) {
    if (error instanceof CsvError) {
      throw badLine(file, line, 'a quote is stray or not closed; inside quotes, write it as ""');
    }
    throw new Error(`cannot read ${file}: ${/** @type {Error} */ (error).message}`);
  }
  const garbled = rows.find(({ cells }) => /[\0\uFFFD]/.test(cells.join()));
  if (garbled) throw badLine(file, garbled.line, "this is not UTF-8 text; save the file as UTF-8");
  return rows;
}

/** @type {(separators: string[], text: string) => string} */
const commonest = (separators, text) =>
  separators.reduce((a, b) => (text.split(b).length > text.split(a).length ? b : a));
