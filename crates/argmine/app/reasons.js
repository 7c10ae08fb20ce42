// Renaming, merging, adding and removing reasons.

import { ask, attempt, button, capital, count, element, select } from "./page.js";

/** @typedef {import("./page.js").Reason} Reason */

/** @param {import("./page.js").Context} context */
export async function reasons({ claim, state, refresh }) {
  const sides = element("div", { className: "sides" });

  /** @param {Reason[]} all */
  function show(all) {
    const names = state.claims.length ? ["for", "against"] : [null];
    sides.replaceChildren(
      ...names.map((side) => {
        const edit = async (/** @type {object} */ change) => show(await ask("edit", { claim, side, ...change }));
        const own = all.filter((reason) => reason.side === side);
        const heading = element("h2", { className: side ?? "" }, capital(side ?? "reasons"));
        return element("section", {}, heading, ...own.map((reason) => row(reason, own, edit)), adder(edit));
      }),
    );
  }

  show(await ask("reasons", { claim }));
  const note = "Change a reason's words and press Enter to rename it. The report follows each change.";
  const undo = button("Undo the last edit", () => ask("undo-edit").then(refresh));
  return [element("div", { className: "row" }, element("span", { className: "note" }, note), undo), sides];
}

/** @param {Reason} own @param {Reason[]} side @param {(change: object) => Promise<void>} edit */
function row({ reason, name, posts }, side, edit) {
  const words = element("textarea", { value: name, ariaLabel: "The reason's name", dir: "auto" });
  words.onchange = attempt(() => edit({ action: "rename", reason, name: words.value }));
  words.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    words.blur();
  };
  const into = select([["", "Merge into…"]], { ariaLabel: "Merge into" });
  for (const other of side) if (other.reason !== reason) into.add(new Option(other.name, `${other.reason}`));
  into.onchange = attempt(() => edit({ action: "merge", reason, into: Number(into.value) }));
  const link = element("a", { href: `#explore?reason=${reason}` }, count(posts, "post"));
  const actions = element(
    "div",
    { className: "row" },
    link,
    into,
    button("Remove", () => edit({ action: "remove", reason })),
  );
  return element("div", { className: "reason" }, words, actions);
}

/** @param {(change: object) => Promise<void>} edit */
function adder(edit) {
  const hint = "A reason that is missing, as a sentence";
  const words = element("input", { placeholder: hint, ariaLabel: hint, required: true, style: "flex: 1" });
  const form = element("form", { className: "row" }, words, element("button", {}, "Add"));
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(edit)({ action: "add", name: words.value });
  };
  return form;
}
