import type { JSX } from "preact";

interface TabsProps<Name> {
  names: Name[];
  current: Name;
  choose: (name: Name) => void;
}

export function Tabs<Name extends string>({
  names,
  current,
  choose,
}: TabsProps<Name>): JSX.Element {
  return (
    <div class="tabs" role="tablist">
      {names.map((name) => (
        <button
          type="button"
          role="tab"
          aria-selected={name === current}
          onClick={() => choose(name)}
        >
          {name.charAt(0).toUpperCase() + name.slice(1)}
        </button>
      ))}
    </div>
  );
}
