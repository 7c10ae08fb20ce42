// The shares, corrected where there is an audit sample; and the models taught in this folder.

import { ask, button, capital, count, element, percent, STANCES } from "./page.js";

/** @param {string[]} head @param {import("./page.js").Child[][]} rows */
function table(head, rows) {
  const line = (/** @type {"th" | "td"} */ tag, /** @type {import("./page.js").Child[]} */ cells) =>
    element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  return element(
    "div",
    { className: "scroll" },
    element("table", {}, line("th", head), ...rows.map((row) => line("td", row))),
  );
}

/** @param {import("./page.js").Progress} progress */
function advice({ corrected, audited }) {
  if (!corrected)
    return `These shares are uncorrected. Correcting them takes 30 or more audit labels, and there are ${audited}.`;
  const costs = corrected.more_labels.map(
    ({ margin, labels }) => ` About ${labels} more would give ±${Math.round(100 * margin)} points.`,
  );
  return `Corrected by ${count(corrected.labels, "audit label")}.${costs.join("")}`;
}

/** @param {import("./page.js").Context} context */
export async function shares({ state, claim, refresh }) {
  const progress = state.claims[claim];
  const rows = STANCES.map((stance) => {
    const share = progress.corrected?.[stance];
    return [
      element("b", { className: stance }, capital(stance)),
      share ? element("b", { id: `corrected-${stance}` }, percent(share.share)) : "none yet",
      share ? `${percent(share.low)} to ${percent(share.high)}` : "",
      percent(progress.uncorrected[stance]),
    ];
  });
  const disabled = state.job.running;
  /** @param {number} model */
  const use = (model) =>
    model === state.model
      ? element("b", {}, "In use")
      : button("Use", () => ask("use-model", { model }).then(refresh), { disabled });
  const models = state.models.map(({ number, tested }) => [
    `Model ${number}`,
    count(tested.taught, "post") + (tested.model_labelled ? `, ${tested.model_labelled} model-labelled` : ""),
    `${tested.posts} ${tested.on}`,
    (100 * tested.macro_f1).toFixed(0),
    (100 * tested.previous_macro_f1).toFixed(0),
    use(number),
  ]);
  const taught = state.claims.reduce((sum, { taught }) => sum + taught, 0);
  return [
    element("h2", {}, "Shares of the posts"),
    table(["Side", "Corrected", "95% interval", "The model alone"], rows),
    element("p", { id: "advice" }, advice(progress)),
    ...state.warnings.map((warning) => element("p", { className: "note" }, warning)),
    element("h2", {}, "The model of stance"),
    table(
      ["Model", "Taught", "Tested on", "Macro-F1", "The one before it", ""],
      [["The first", "", "", "", "", use(0)], ...models],
    ),
    element(
      "div",
      { className: "row" },
      button("Retrain", () => ask("retrain").then(refresh), { className: "primary", disabled }),
      element(
        "span",
        { className: "note" },
        `On the ${count(taught, "post")} labelled for teaching. It takes minutes; you can label meanwhile, and every model is kept. A clearly worse one is not put to use.`,
      ),
    ),
  ];
}
