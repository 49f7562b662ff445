// The text about the sea: the player's score, the clock, the leaders and notices.

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {number} hue */
export const colorOf = (hue) => `hsl(${hue} 95% 72%)`;

const NEWS_MS = 4000;
const notices = { trouble: "", news: "" };
/** @type {ReturnType<typeof setTimeout> | undefined} */
let newsTimer;

/** @param {Partial<typeof notices>} change */
function showNotices(change) {
  const { trouble, news } = Object.assign(notices, change);
  const [notice, text] = [element("notice"), trouble || news];
  // A screen reader would say it again at each write.
  if (notice.textContent !== text) notice.textContent = text;
}

/** @param {string} trouble Why the game cannot be played. It stays until the next, or "". */
export const showTrouble = (trouble) => showNotices({ trouble });

/** @param {string} news */
export function showNews(news) {
  clearTimeout(newsTimer);
  showNotices({ news });
  newsTimer = setTimeout(() => showNotices({ news: "" }), NEWS_MS);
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
