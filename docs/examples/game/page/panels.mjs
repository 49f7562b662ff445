// The text about the sea: the player's score, the clock, the leaders and notices.

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {number} hue */
export const colorOf = (hue) => `hsl(${hue} 95% 72%)`;

/** @type {ReturnType<typeof setTimeout> | undefined} */
let noticeTimer;

/**
 * @param {string} text
 * @param {number} [forMs] By default it stays until the next.
 */
export function showNotice(text, forMs) {
  clearTimeout(noticeTimer);
  element("notice").textContent = text;
  if (forMs) noticeTimer = setTimeout(() => showNotice(""), forMs);
}

/** @typedef {{nick: string, hue: number, score: number}} Diver */

/**
 * @param {number} entity The player's.
 * @param {Diver} diver
 * @param {{seconds: number, leaders: (Diver & {entity: number})[] | null}} board
 */
export function showScores(entity, diver, { seconds, leaders }) {
  element("nick").textContent = diver.nick;
  element("nick").style.color = colorOf(diver.hue);
  element("score").textContent = `${diver.score}`;
  element("clock").textContent = `${seconds} s`;
  const rows = Array.from(leaders ?? [], (leader) => {
    const [row, score] = [document.createElement("li"), document.createElement("b")];
    score.textContent = `${leader.score}`;
    row.append(leader.nick, score);
    row.style.color = colorOf(leader.hue);
    row.setAttribute("aria-current", `${leader.entity === entity}`);
    return row;
  });
  element("leaders").replaceChildren(...rows);
}
