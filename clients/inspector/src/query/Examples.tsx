import type { JSX } from "preact";
import { IconButton } from "../shell/Icon";

const TERMS = [
  ["Position", "has it; show it"],
  ["?Sprite", "show it if it is there"],
  ["*", "show every component"],
  ["+Movable, !Frozen", "has one, lacks the other"],
  ["Enemy | Boss", "has either"],
  ["Stats.hp < 10", "compare a field"],
  ['ChildOf("ship")', "links to that entity"],
  ["ChildOf -> (Name)", "join the target; <- joins the sources"],
  ["within(Position, 0, 0, 10)", "in a circle: center, then radius"],
  ["changed(Health)", "in the last tick; also added, removed"],
  ["exclusive", "has no other component"],
];

export function Examples({ close }: { close: () => void }): JSX.Element {
  return (
    <section class="popup examples" aria-label="Query syntax">
      <header>
        <h2>Terms, between commas</h2>
        <IconButton icon="close" label="Close" onClick={close} />
      </header>
      <dl>
        {TERMS.map(([term, meaning]) => (
          <>
            <dt class="code">{term}</dt>
            <dd>{meaning}</dd>
          </>
        ))}
      </dl>
    </section>
  );
}
