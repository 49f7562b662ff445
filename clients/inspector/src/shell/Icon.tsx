import type { JSX } from "preact";

// Strokes on a square of 16.
const PATHS = {
  back: "M12.5 3.5v9L6 8zM3.5 3.5v9",
  check: "M3.5 8.5l3 3 6-7",
  close: "M4 4l8 8M12 4l-8 8",
  copy: "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
  expand: "M6 4l4 4-4 4",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  follow: "M8 3.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM8 1v4M8 11v4M1 8h4M11 8h4",
  fork: "M8 14V9L3 3M8 9l5-6M3 6.5V3h3.5M13 6.5V3H9.5",
  help: "M5.7 6a2.3 2.3 0 113.5 2C8.4 8.5 8 8.9 8 9.8M8 12.4v.1",
  key: "M5 8a2.7 2.7 0 100 5.4A2.7 2.7 0 005 8zM7 8.8L13 2.8M11 4.8l2 2",
  minus: "M3.5 8h9",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M5 3.2v9.6L12.5 8z",
  plus: "M8 3.5v9M3.5 8h9",
  region: "M3 4.5l6.5-2 4 5-3 6-7-2z",
  search: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5l3 3",
  step: "M3.5 3.5v9L10 8zM12.5 3.5v9",
  theme: "M13.2 9.5A5.5 5.5 0 016.5 2.8a5.5 5.5 0 106.7 6.7z",
  trash: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
};

type Name = keyof typeof PATHS;

export function Icon({ name }: { name: Name }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface ButtonProps {
  icon: Name;
  label: string;
  onClick: (event: MouseEvent) => void;
  disabled?: boolean;
  pressed?: boolean;
  /** Tab passes it by, since a key does the same. */
  untabbed?: boolean;
  /** A key that does the same from anywhere. */
  shortcut?: string;
}

/** For a button that makes way for another, which the second half of a double click would hit. */
export const once =
  (action: () => void) =>
  (event: MouseEvent): void =>
    event.detail > 1 ? undefined : action();

export function IconButton(props: ButtonProps): JSX.Element {
  const { icon, label, onClick, disabled, pressed, untabbed, shortcut } = props;
  return (
    <button
      type="button"
      class="icon-button"
      title={shortcut ? `${label} (${shortcut})` : label}
      aria-keyshortcuts={shortcut}
      aria-label={label}
      aria-pressed={pressed}
      disabled={disabled}
      tabIndex={untabbed ? -1 : undefined}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}
