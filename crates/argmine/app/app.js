// The frame: which view and claim are shown, and the progress of the server's work.

import { explore } from "./explore.js";
import { label } from "./label.js";
import { ask, attempt, byId, element, say } from "./page.js";
import { reasons } from "./reasons.js";
import { shares } from "./shares.js";

/** @type {Record<string, (context: import("./page.js").Context) => Promise<Node[]>>} */
const VIEWS = { explore, reasons, label, shares };
const claims = /** @type {HTMLSelectElement} */ (byId("claim"));
let shown = new AbortController();
let watching = false;

async function refresh() {
  if (location.hash.startsWith("#token=")) {
    sessionStorage.setItem("token", decodeURIComponent(location.hash.slice("#token=".length)));
    history.replaceState(null, "", "#explore");
  }
  const [asked, filters] = location.hash.slice(1).split("?");
  const view = Object.hasOwn(VIEWS, asked) ? asked : "explore";
  shown.abort();
  shown = new AbortController();
  const { signal } = shown;
  /** @type {import("./page.js").State} */
  const state = await ask("state");
  claims.replaceChildren(...state.claims.map(({ claim }) => new Option(claim)));
  const claim = Math.max(
    0,
    state.claims.findIndex(({ claim }) => claim === sessionStorage.getItem("claim")),
  );
  claims.selectedIndex = claim;
  byId("claims").hidden = !state.claims.length;
  for (const link of document.querySelectorAll("a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  const nodes =
    state.claims.length || ["explore", "reasons"].includes(view)
      ? await VIEWS[view]({ state, claim, filters: new URLSearchParams(filters), signal, refresh })
      : [element("p", {}, "This folder has no claim to label posts by. Mine it again with --claim.")];
  if (!signal.aborted) document.querySelector("main")?.replaceChildren(...nodes);
  if (state.job.running && !watching) attempt(watch)(state.job);
}

/** @param {import("./page.js").Job} job */
async function watch(job) {
  watching = true;
  try {
    while (job.running) {
      byId("job").hidden = false;
      byId("job").replaceChildren(job.task, element("progress", job.total ? { value: job.done, max: job.total } : {}));
      await new Promise((wake) => setTimeout(wake, 700));
      job = (await ask("state")).job;
    }
  } finally {
    watching = false;
    byId("job").hidden = true;
  }
  // A post that is being read stays where it is.
  if (!location.hash.startsWith("#label")) await refresh();
  if (job.error) say(job.error);
}

claims.onchange = attempt(() => {
  sessionStorage.setItem("claim", claims.value);
  history.replaceState(null, "", location.hash.split("?")[0]);
  claims.blur();
  return refresh();
});
byId("report").onclick = attempt(async () => {
  const tab = open();
  tab?.location.replace(URL.createObjectURL(new Blob([await ask("report")], { type: "text/html" })));
});
addEventListener("hashchange", attempt(refresh));
attempt(refresh)();
