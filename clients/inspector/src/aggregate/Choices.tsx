import type { JSX } from "preact";
import { IconButton } from "../shell/Icon";

interface ChoicesProps {
  label: string;
  chosen: string[];
  choices: string[];
  most: number;
  onChange: (chosen: string[]) => void;
}

/** A menu for each thing that is chosen, and one more that adds another. */
export function Choices({ label, chosen, choices, most, onChange }: ChoicesProps): JSX.Element {
  const free = choices.filter((choice) => !chosen.includes(choice));
  const menus = chosen.length < most && free.length > 0 ? [...chosen, ""] : chosen;
  return (
    <div class="choices" role="group" aria-label={label}>
      <span class="faint">{label}</span>
      {menus.map((current, place) => (
        <span class={current ? "choice" : "choice open"}>
          <select
            aria-label={`${label} ${place + 1}`}
            value={current}
            onChange={(event) => onChange(chosen.toSpliced(place, 1, event.currentTarget.value))}
          >
            {!choices.includes(current) && <option value={current}>{current || "Add…"}</option>}
            {choices
              .filter((choice) => choice === current || !chosen.includes(choice))
              .map((choice) => (
                <option key={choice} value={choice}>
                  {choice}
                </option>
              ))}
          </select>
          {current && (
            <IconButton
              icon="close"
              label={`Remove ${current}`}
              onClick={() => onChange(chosen.toSpliced(place, 1))}
            />
          )}
        </span>
      ))}
    </div>
  );
}
