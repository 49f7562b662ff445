// Which inputs a type gets, in an entity's panel and in a procedure's form alike.

import type { JSX } from "preact";
import { counted } from "../format";
import { isNumber, type Type } from "../world/schema";

/** A longer list is one input, with commas. */
const MOST_INPUTS = 4;

/** A longer text scrolls, and its length is told. */
const MOST_LINES = 12;
const CHARACTERS_A_LINE = 22;

export const hasInputPerItem = ({ length }: Type): boolean => !!length && length <= MOST_INPUTS;
export const isCheckbox = ({ base, length }: Type): boolean => base === "bool" && !length;

export interface Look {
  /** A multi-line input grows with its text, and takes Shift+Enter for a new line. */
  multiline?: boolean;
  class?: string;
  placeholder?: string;
}

export function lookOf(type: Type): Look {
  const { base, length } = type;
  return {
    multiline: base === "json" || base === "string" || length !== undefined,
    class: isNumber(type) || base === "json" ? `code ${base}` : undefined,
    placeholder: base === "entity" ? "id or name" : undefined,
  };
}

function linesOf(text: string): number {
  const lines = text.split("\n", MOST_LINES + 1);
  return lines.reduce((sum, { length }) => sum + (Math.ceil(length / CHARACTERS_A_LINE) || 1), 0);
}

export type TextElement = HTMLInputElement | HTMLTextAreaElement;

interface TextProps extends Look, JSX.AriaAttributes {
  value: string;
  disabled?: boolean;
  onInput: (event: JSX.TargetedEvent<TextElement>) => void;
  onKeyDown?: (event: JSX.TargetedKeyboardEvent<TextElement>) => void;
  onFocus?: () => void;
  onBlur?: () => void;
}

export function TextInput({ multiline, ...props }: TextProps): JSX.Element {
  const { value } = props;
  if (!multiline) return <input type="text" title={value} spellcheck={false} {...props} />;
  const lines = linesOf(value);
  const long = lines > MOST_LINES;
  return (
    <>
      <textarea rows={Math.min(lines, MOST_LINES)} data-long={long} spellcheck={false} {...props} />
      {long && <p class="note faint">{counted(value.length, "character", "characters")}</p>}
    </>
  );
}
