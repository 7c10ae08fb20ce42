// Labelling by keyboard. The next post comes only once the last label is on disk.

import { ask, attempt, button, capital, count, element, field, parent, request, STANCES, say } from "./page.js";

/** @typedef {{post: import("./page.js").Post | null, progress: import("./page.js").Progress, undone?: boolean}} Next */

const PURPOSES = {
  audit:
    "A random sample, which corrects the shares and never trains the model. Label every post, and choose Neither where you cannot tell.",
  teach: "Varied posts that teach the model this debate. After about 200, retrain it under Shares and model.",
};

/** @param {import("./page.js").Context} context */
export async function label({ claim, signal, refresh }) {
  const queue = sessionStorage.getItem("queue") === "teach" ? "teach" : "audit";
  const name = element("input", { value: localStorage.getItem("annotator") ?? "", maxLength: 50, required: true });
  const desk = { claim, queue, annotator: name.value };
  /** @param {Storage} storage @param {string} key @param {string} value */
  const choose = (storage, key, value) => {
    storage.setItem(key, value);
    return refresh();
  };
  name.onchange = attempt(() => choose(localStorage, "annotator", name.value.trim() || desk.annotator));
  if (!desk.annotator) {
    const why = element(
      "p",
      {},
      "Each label is kept under its annotator's name, so that several people can be compared.",
    );
    return [
      why,
      element(
        "div",
        { className: "row" },
        field("Your name", name),
        button("Start labelling", refresh, { className: "primary" }),
      ),
    ];
  }
  const [card, tally] = [element("div", { className: "card", ariaLive: "polite" }), element("p", { id: "tally" })];
  /** @type {Next} */
  let next;
  let busy = false;

  /** @param {string} path @param {object} decision */
  async function send(path, decision = {}) {
    if (busy) return;
    busy = true;
    next = await ask(path, { ...desk, ...decision }).finally(() => {
      busy = false;
    });
    const { post, progress } = next;
    const text = element(
      "p",
      { className: "text", dir: "auto" },
      post?.text ?? "This queue has no more posts for you.",
    );
    card.replaceChildren(element("div", {}, post && parent(post), text));
    tally.textContent =
      queue === "audit"
        ? `Audited: ${progress.audited} of up to ${count(progress.audit_size, "post")}.`
        : `Labelled for teaching: ${count(progress.taught, "post")}.`;
    if (next.undone === false) say("There is no label of yours to undo in this queue.");
  }

  /** @type {[string, string, () => unknown][]} */
  const answers = STANCES.map((label, index) => [
    label,
    `${index + 1}`,
    () => next.post && send("label", { post: next.post.post, text: next.post.text, label }),
  ]);
  answers.push(["undo", "U", () => send("undo")]);
  /** @param {KeyboardEvent} event */
  const onKey = (event) => {
    const answer = answers.find(([name, key]) => [name[0], key.toLowerCase()].includes(event.key.toLowerCase()));
    const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
    if (answer && !isTyping && !(event.repeat || event.ctrlKey || event.metaKey || event.altKey)) attempt(answer[2])();
  };
  await send("next");
  addEventListener("keydown", onKey, { signal });

  const queues = Object.keys(PURPOSES).map((own) =>
    button(capital(own), () => own === queue || choose(sessionStorage, "queue", own), {
      ariaPressed: `${own === queue}`,
    }),
  );
  const buttons = answers.map(([name, key, work]) =>
    button(element("span", {}, `${capital(name)} `, element("kbd", {}, key)), work, { className: name }),
  );
  return [
    element("div", { className: "row" }, ...queues, element("span", { style: "flex: 2" }), field("Your name", name)),
    element("p", { className: "note" }, PURPOSES[queue]),
    element("h2", {}, "Where does the author stand on the claim?"),
    card,
    element("div", { className: "row answers" }, ...buttons),
    tally,
    files(desk, refresh),
  ];
}

/** @param {{claim: number, queue: string, annotator: string}} desk @param {() => Promise<void>} refresh */
function files(desk, refresh) {
  const file = element("input", { type: "file", hidden: true });
  file.onchange = attempt(async () => {
    const query = new URLSearchParams({ ...desk, claim: `${desk.claim}` });
    const { message } = await (await request(`labels.csv?${query}`, { method: "POST", body: file.files?.[0] })).json();
    await refresh();
    say(message);
  });
  const save = async () => {
    const href = URL.createObjectURL(await (await request("labels.csv")).blob());
    element("a", { href, download: "labels.csv" }).click();
  };
  return element(
    "div",
    { className: "row" },
    button("Export the labels", save),
    button("Import labels", () => file.click()),
    file,
  );
}
