import type { JSX } from "preact";
import { IconButton } from "../shell/Icon";

const TERMS = [
  ["Position", "has it; show it"],
  ["Stats.hp, Stats.mana", "has it; show only those fields"],
  ["?Sprite", "show it if it is there"],
  ["*", "show every component"],
  ["+Movable, !Frozen", "has one, lacks the other"],
  ["Stats.hp < 10", "compare a field"],
  ["Team not in [1, 2]", "is none of them; also in"],
  ['Name contains "port"', "in any case; also starts_with"],
  ['Team == @"ship".Team', "compare with another entity’s value"],
  ["Boss | Stats.hp < 10", "either"],
  ["!(Boss, Frozen)", "not both; parentheses group"],
  ['@"ship", @7', "that very entity"],
  ['ChildOf("ship")', "links to that entity"],
  ["ChildOf -> (Name)", "join the target; <- joins the sources"],
  ["within(Position, 0, 0, 10)", "in a circle: center, then radius"],
  ['within(Position, @"ship", 10)', "in a circle around an entity"],
  ["within_geo(Place, 4.9, 52.4, 500)", "on the globe: lon, lat, metres"],
  ["changed(Health)", "in the last tick; also added, removed"],
  ["exclusive", "has no other component"],
  ['{"within": {…}}', "or a whole spec, for boxes and polygons"],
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
