// Reads a query's text in the compiler, by the grammar of protocol/codec/query_text.h. Each type
// takes the text that is left, without white space before it. Names are checked; the values in
// conditions and regions are passed over.
//
// The compiler lets types nest 100 deep, and loop 1,000 times by tail recursion. So only joins nest
// here, the loops over terms take few turns for each of a query's 256, and long lists go in strides.
//
// In a template, each `${…}` part reads as one character that equals no other.

import type {
  Access, CheckComponent, CheckField, CheckPath, CheckPlace, CheckRelation, Dynamic, IsDynamic,
  Join, Mistake, Selected, Star,
} from "./terms.js";
import type { As, ValueIn, WorldTypes } from "./world.js";

/** The terms of a text. What does not parse may lie in a `${…}` part, and is then no mistake. */
export type TextTerms<W extends WorldTypes, Text extends string> =
  string extends Text ? Dynamic
  : Terms<W, Skip<Padded<Text>>> extends infer Result
    ? Result extends [infer Found, ""] ? Found
      : IsDynamic<Text> extends true
        ? Dynamic | (Result extends Stuck<string, string, infer Found> ? Extract<Found, Mistake> : never)
      : Result extends [unknown, As<infer Rest, string>] ? Misplaced<"a comma", Rest>
      : Result extends Stuck<infer What, infer Rest> ? Misplaced<What, Rest>
      : never
    : never;

/** A last `${…}` part of type `any` would be inferred as `any`, which takes every branch. */
type Padded<Text extends string> = IsDynamic<Text> extends true ? `${Text} ` : Text;

interface Stuck<What extends string, Rest extends string, Found = unknown> {
  expected: What;
  at: Rest;
  found: Found;
}

type Misplaced<What extends string, Rest extends string> =
  Mistake<Rest extends "" ? `expected ${What} at the end` : `expected ${What} at '${Rest}'`>;

// Terms. Each of these gives `[terms, rest]`, or `Stuck`.

type Terms<W extends WorldTypes, S extends string> =
  S extends "" | `)${string}` ? [never, S] : MoreTerms<W, S, never>;

type MoreTerms<W extends WorldTypes, S extends string, Found> =
  Term<W, S> extends infer Result
    ? Result extends [infer New, As<infer Rest, string>]
      ? Rest extends `,${infer Next}`
        ? MoreTerms<W, Skip<Next>, Found | New | Clash<W, Found, New>>
        : [Found | New | Clash<W, Found, New>, Rest]
      : Result extends Stuck<infer What, infer Rest> ? Stuck<What, Rest, Found> : never
    : never;

type Term<W extends WorldTypes, S extends string> =
  S extends `*${infer Rest}` ? [Star, Skip<Rest>]
  : S extends `?${infer Rest}` ? OptionalTerm<W, Word<Skip<Rest>>>
  : Word<S> extends [As<infer Name, string>, As<infer Rest, string>]
    ? Name extends "" ? Test<W, S>
      : Rest extends TermEnd ? [Name extends "exclusive" ? never : Slot<W, Name, "read">, Rest]
      : Rest extends `<-${Digit}${string}` ? Test<W, S>
      : Rest extends `${Arrow}${infer Query}` ? JoinTerm<W, Name, Skip<Query>>
      : [Name, Rest] extends [Lifecycle, `(${infer Inner}`] ? LifecycleTerm<W, Word<Skip<Inner>>>
      : Name extends "mut" ? WriteTerm<W, Word<Rest>, S>
      : Test<W, S>
    : never;

type TermEnd = "" | `,${string}` | `)${string}`;
type Arrow = "->" | "<-";
type Lifecycle = "added" | "changed" | "removed";

type OptionalTerm<W extends WorldTypes, Next extends Split> =
  Next[0] extends "" ? Stuck<"a component", Next[1]>
  : Next[1] extends `${Arrow}${infer Query}` ? JoinTerm<W, Next[0], Skip<Query>>
  : [Slot<W, Next[0], "optional">, Next[1]];

/** A component may be named `mut`, and then `Whole` is a test of it. */
type WriteTerm<W extends WorldTypes, Next extends Split, Whole extends string> =
  Next[0] extends "" ? Test<W, Whole>
  : Next[1] extends TermEnd ? [Slot<W, Next[0], "write">, Next[1]]
  : Next[0] extends WordOperator | "not" ? Test<W, Whole>
  : Stuck<"a comma", Next[1]>;

type LifecycleTerm<W extends WorldTypes, Next extends Split> =
  Next[0] extends "" ? Stuck<"a component", Next[1]>
  : Next[1] extends `)${infer Rest}` ? [CheckComponent<W, Next[0]>, Skip<Rest>]
  : Stuck<"a closing parenthesis", Next[1]>;

type JoinTerm<W extends WorldTypes, Name extends string, S extends string> =
  S extends `(${infer Query}`
    ? Terms<W, Skip<Query>> extends infer Result
      ? Result extends [infer Found, As<infer End, string>]
        ? End extends `)${infer Rest}`
          ? [CheckRelation<W, Name> | Join<Name, Found>, Skip<Rest>]
          : Stuck<"a comma or a closing parenthesis", End>
        : Result
      : never
    : Stuck<"the joined query, in parentheses", S>;

type Slot<W extends WorldTypes, P extends string, How extends Access> =
  P extends `${infer C}.${infer F}`
    ? Selected<C, How, C, F> | CheckField<W, C, F>
    : Selected<P, How, P, ""> | CheckComponent<W, P>;

/** Only the fields of one record, taken in one way, share a slot. A marker may have none. */
type Clash<W extends WorldTypes, Found, New> = New extends { name: As<infer Name, string> }
  ? [ValueIn<W, Name>] extends [true] ? never
    : Found extends { name: Name }
    ? [Found, New] extends [Selected<Name, infer How, string, infer F>, Selected<Name, infer Way, string, infer G>]
      ? ["" extends F | G ? "whole" : "part", How] extends ["part", Way] ? never : Mistake<`two slots are named '${Name}'`>
      : Mistake<`two slots are named '${Name}'`>
    : never
  : never;

// Tests bring no slots, so only their mistakes are kept. `Open` has a mark for each open group.

type Test<W extends WorldTypes, S extends string, Open extends string = "", Found = never> =
  S extends `(${infer Rest}` ? Test<W, Skip<Rest>, `(${Open}`, Found>
  : S extends `${"!" | "+"}${infer Rest}` ? Test<W, Skip<Rest>, Open, Found>
  : (S extends Named ? [never, PastEntity<S>] : WordedTest<W, Word<S>>) extends infer Result
    ? Result extends [infer New, As<infer Rest, string>]
      ? AfterTest<W, Skip<Rest>, Open, Found | New>
      : Result
    : never;

type AfterTest<W extends WorldTypes, S extends string, Open extends string, Found> =
  S extends `|${infer Rest}` ? Test<W, Skip<Rest>, Open, Found>
  : Open extends `(${infer Outer}`
    ? S extends `,${infer Rest}` ? Test<W, Skip<Rest>, Open, Found>
      : S extends `)${infer Rest}` ? AfterTest<W, Skip<Rest>, Outer, Found>
      : Stuck<"a comma or a closing parenthesis", S>
  : [Found, S];

type WordedTest<W extends WorldTypes, Next extends Split> =
  Next[0] extends "" ? Stuck<"a component", Next[1]>
  : Next[1] extends `(${infer Inner}` ? Call<W, Next[0], Skip<Inner>>
  : [PastOperator<Next[1]>] extends [never] ? [CheckComponent<W, Next[0]>, Next[1]]
  : Operand<W, Skip<PastOperator<Next[1]>>, CheckPath<W, Next[0]>>;

/** What follows `Name(`. A relation may be named `within_geo`, and is followed by an entity. */
type Call<W extends WorldTypes, Name extends string, S extends string> =
  PastCall<S> extends `)${infer Rest}`
    ? Name extends Lifecycle ? [Mistake<`${Name} cannot stand after | or !, or in a group`>, Rest]
      : Name extends "within" | "within_geo"
        ? [Word<S>[0] extends "" | `${Digit}${string}` ? never : CheckPlace<W, Word<S>[0]>, Rest]
      : [CheckRelation<W, Name>, Rest]
    : Stuck<"a closing parenthesis", "">;

type WordOperator = "in" | "contains" | "starts_with";

type PastOperator<S extends string> =
  S extends `${"==" | "!=" | "<=" | ">="}${infer Rest}` ? Rest
  : S extends `${"<" | ">"}${infer Rest}` ? Rest
  : Letters<S> extends [WordOperator, As<infer Rest, string>] ? Rest
  : Word<S> extends ["not", `in${infer Rest}`] ? Rest
  : never;

type Operand<W extends WorldTypes, S extends string, Found> =
  S extends Named
    ? PastEntity<S> extends `.${infer Rest}`
      ? Word<Skip<Rest>> extends [As<infer P, string>, infer After]
        ? P extends "" ? Stuck<"a component", Rest> : [Found | CheckPath<W, P>, After]
        : never
      : [Found, PastEntity<S>]
  : S extends `"${string}"${string}` ? [Found, PastString<S>]
  : S extends `"${string}` ? Stuck<"a closing quote", "">
  : S extends `[${string}`
    ? PastList<S> extends `]${infer Rest}` ? [Found, Rest] : Stuck<"the end of a list", S>
  : S extends `${Digit | "-" | "true" | "false" | "null"}${string}` ? [Found, PastPlain<S>]
  : StartsDynamic<S> extends true ? [Found, PastPlain<S>]
  : Stuck<"a value; text goes in double quotes", S>;

// Tokens.

type Space = " " | "\t" | "\r" | "\n";
type Digit = "0" | "1" | "2" | "3" | "4" | "5" | "6" | "7" | "8" | "9";
type Lower =
  | "a" | "b" | "c" | "d" | "e" | "f" | "g" | "h" | "i" | "j" | "k" | "l" | "m"
  | "n" | "o" | "p" | "q" | "r" | "s" | "t" | "u" | "v" | "w" | "x" | "y" | "z";
type WordCharacter = Lower | Uppercase<Lower> | Digit | "_" | ".";
type Named = `@${string}` | `$${string}`;
type Split = [word: string, rest: string];

type StartsDynamic<S extends string> = S extends `${infer C}${string}` ? IsDynamic<C> : IsDynamic<S>;

type Skip<S extends string> =
  S extends `        ${infer Rest}` ? Skip<Rest>
  : S extends `${Space}${infer Rest}` ? Skip<Rest>
  : S;

type Letters<S extends string, Taken extends string = ""> =
  S extends `${infer C}${infer Rest}`
    ? C extends WordCharacter ? Letters<Rest, `${Taken}${C}`> : [Taken, S]
    : [Taken, S];

/** A name with its `.field`, or `""` if none comes next or it runs into a `${…}` part. */
type Word<S extends string> = Letters<S> extends [As<infer Name, string>, As<infer Rest, string>]
  ? StartsDynamic<Rest> extends true ? ["", S] : [Name, Skip<Rest>]
  : never;

/** Past a number, `true`, `false` or `null`, or with `End`, past an id. */
type PastPlain<S extends string, End = never> =
  S extends `${infer C}${infer Rest}`
    ? C extends Space | "," | ")" | "|" | End ? S : PastPlain<Rest, End>
    : "";

type PastEntity<S extends string> =
  S extends `@${infer Entity}`
    ? Skip<Entity> extends `"${string}` ? PastString<Skip<Entity>> : PastPlain<Skip<Entity>, ".">
    : PastPlain<S, ".">;

/** From an opening quote to the next quote. If that is escaped, it stands as the opening one. */
type Hop<S extends string> = S extends `"${infer Body}"${infer Rest}`
  ? IsEscaping<Body> extends true ? `"${Rest}` : Rest
  : S extends `"${string}` ? "" : S;

type IsEscaping<Body> =
  Body extends `${infer Start}\\\\` ? IsEscaping<Start> : Body extends `${string}\\` ? true : false;

type PastString<S extends string> = S extends `"${string}` ? PastString<Hop<Hop<Hop<Hop<S>>>>> : S;

/** To the first `End` or past the first string, whichever comes first. */
type Step<S extends string, End extends string> =
  S extends `${infer Before}"${infer Rest}`
    ? Before extends `${string}${End}${string}` ? UpTo<S, End> : PastString<`"${Rest}`>
    : UpTo<S, End>;

type UpTo<S extends string, End extends string> =
  S extends `${string}${End}${infer After}` ? `${End}${After}` : "";

type Stride<S extends string> = Step<Step<Step<Step<Step<Step<S, "]">, "]">, "]">, "]">, "]">, "]">;

type PastList<S extends string> = S extends "" | `]${string}` ? S : PastList<Stride<Stride<Stride<Stride<S>>>>>;

type PastCall<S extends string> = S extends "" | `)${string}` ? S : PastCall<Step<S, ")">>;

export {};
