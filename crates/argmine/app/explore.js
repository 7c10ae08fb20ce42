// Searching the posts, and opening one with its parent and its explanation.

import { ask, attempt, button, capital, count, element, field, parent, percent, STANCES, select } from "./page.js";

/**
 * @typedef {import("./page.js").Post & {copies: number, role: string, stance: string | null, score: number,
 *   screened: boolean,
 *   reason: string | null}} Row
 */

const ROLES = ["reason", "statement", "notification", "none"];

/** @param {import("./page.js").Context} context */
export async function explore({ claim, filters, state }) {
  /** @type {import("./page.js").Reason[]} */
  const reasons = await ask("reasons", { claim });
  /** @param {string[]} names @returns {[string, string][]} */
  const any = (names) => [["", "Any"], ...names.map((name) => /** @type {[string, string]} */ ([name, capital(name)]))];
  const controls = {
    words: element("input", { type: "search" }),
    side: select(any(state.claims.length ? STANCES : [])),
    reason: select([["", "Any"]]),
    role: select(any(ROLES)),
    from: element("input", { type: "date" }),
    until: element("input", { type: "date" }),
  };
  for (const { reason, name, side } of reasons)
    controls.reason.add(new Option(side ? `${capital(side)}: ${name}` : name, `${reason}`));
  const [total, list] = [element("p", { className: "note", role: "status" }), element("div")];
  const more = button("Show more", () => search(list.childElementCount));
  let latest = 0;

  /** @param {number} offset */
  async function search(offset) {
    const chosen = Object.entries(controls).flatMap(([name, { value }]) => (value ? [[name, value]] : []));
    history.replaceState(null, "", `#explore?${new URLSearchParams(chosen)}`);
    const reason = controls.reason.value ? Number(controls.reason.value) : null;
    const turn = ++latest;
    /** @type {{posts: number, texts: number, rows: Row[]}} */
    const found = await ask("search", { ...Object.fromEntries(chosen), reason, claim, offset });
    if (turn !== latest) return;
    if (!offset) list.replaceChildren();
    list.append(...found.rows.map((row) => post(row, claim)));
    total.textContent = `${count(found.posts, "post")}, ${count(found.texts, "distinct text")}. Open one to see why the model thinks so.`;
    more.hidden = list.childElementCount >= found.texts;
  }

  for (const [name, control] of Object.entries(controls)) {
    control.value = filters.get(name) ?? "";
    control.oninput = attempt(() => search(0));
  }
  await search(0);
  const fields = Object.entries(controls).map(([name, control]) => field(capital(name), control));
  return [element("div", { className: "row" }, ...fields), total, list, element("p", {}, more)];
}

/** @param {Row} row @param {number} claim */
function post(row, claim) {
  const facts = [row.role, row.time?.slice(0, 10), row.author, row.copies > 1 && `${row.copies} copies`].filter(
    Boolean,
  );
  const sureness = row.screened ? "(screened by its words)" : percent(row.score);
  const stance = row.stance && element("b", { className: row.stance }, `${capital(row.stance)} ${sureness} `);
  const summary = element(
    "summary",
    {},
    element("p", { className: "text", dir: "auto" }, row.text),
    element("small", {}, stance, facts.join(" · ")),
  );
  const why = element("div", {}, "Working out which words mattered…");
  const reason = row.reason !== null && element("p", { className: "note" }, `Its reason: ${row.reason}`);
  const details = element("details", {}, summary, element("div", { className: "more" }, parent(row), why, reason));
  const explain = async () => {
    /** @type {{label: string, highlights: {text: string, value: number | null, shade: number}[]}} */
    const { label, highlights } = await ask("explain", { claim, post: row.post });
    const words = highlights.map(({ text, value, shade }) => {
      const style = `background: rgb(${shade > 0 ? "60 140 230" : "230 80 60"} / ${0.7 * Math.abs(shade)})`;
      return value === null ? text : element("span", { style, title: `${(100 * value).toFixed(1)} points` }, text);
    });
    const legend = element("small", {}, `Blue words speak for “${label}”, and red ones against it.`);
    why.replaceChildren(element("p", { className: "text", dir: "auto" }, ...words), legend);
  };
  details.addEventListener("toggle", attempt(explain), { once: true });
  return details;
}
