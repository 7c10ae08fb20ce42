// What every view needs: building elements, and asking the server. Text only ever goes in as text.

/**
 * @typedef {"for" | "against" | "neither"} Stance
 * @typedef {{share: number, low: number, high: number}} Share
 * @typedef {Record<Stance, Share> & {labels: number, more_labels: {margin: number, labels: number}[]}} Corrected
 * @typedef {{claim: string, taught: number, model_labelled: number, audited: number, audit_size: number,
 *   not_counted: number, uncorrected: Record<Stance, number>, corrected: Corrected | null}} Progress
 * @typedef {{taught: number, model_labelled: number, posts: number, on: string, macro_f1: number,
 *   previous_macro_f1: number}} Tested
 * @typedef {{running: boolean, task: string, done: number, total: number | null, error: string | null}} Job
 * @typedef {{claims: Progress[], models: {number: number, tested: Tested}[], model: number, job: Job,
 *   warnings: string[]}} State
 * @typedef {{post: number, text: string, time: string | null, author: string | null, is_reply: boolean,
 *   parent: string | null}} Post
 * @typedef {{reason: number, name: string, side: Stance | null, posts: number}} Reason
 * @typedef {{state: State, claim: number, filters: URLSearchParams, signal: AbortSignal,
 *   refresh: () => Promise<void>}} Context
 * @typedef {Node | string | null | false} Child
 */

/** @type {Stance[]} */
export const STANCES = ["for", "against", "neither"];

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {object} properties
 * @param {Child[]} children
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== null && child !== false));
  return made;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} text Shown until the next thing is done. */
export function say(text) {
  Object.assign(byId("message"), { textContent: text, hidden: !text });
}

/**
 * A handler that shows why it failed.
 * @template {unknown[]} Arguments
 * @param {(...values: Arguments) => unknown} work
 * @returns {(...values: Arguments) => Promise<void>}
 */
export const attempt =
  (work) =>
  async (...values) => {
    say("");
    try {
      await work(...values);
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      say(message[0].toUpperCase() + message.slice(1));
    }
  };

/**
 * @param {Child} name
 * @param {() => unknown} work
 * @param {object} properties
 */
export const button = (name, work, properties = {}) =>
  element("button", { type: "button", onclick: attempt(work), ...properties }, name);

/**
 * @param {[string, string][]} options Each value, and its name.
 * @param {object} properties
 */
export const select = (options, properties = {}) =>
  Object.assign(element("select", {}, ...options.map(([value, name]) => new Option(name, value))), properties);

/** @param {string} name @param {Node} control */
export const field = (name, control) => element("label", { className: "field" }, name, control);

/** @param {string} path @param {RequestInit} options */
export async function request(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
  const response = await fetch(`project/${path}`, { ...options, headers }).catch(() => {
    throw new Error("the server does not answer, so that was not saved. Is `argmine serve` still running?");
  });
  if (!response.ok) throw new Error((await response.json().catch(() => null))?.error ?? response.statusText);
  return response;
}

/** @param {string} path @param {object} body */
export const ask = async (path, body = {}) =>
  (await request(path, { method: "POST", body: JSON.stringify(body) })).json();

/** @param {number} share */
export const percent = (share) => `${Math.round(100 * share)}%`;

/** @param {number} number @param {string} noun */
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** @param {string} word */
export const capital = (word) => word[0].toUpperCase() + word.slice(1);

/** @param {Post} post The post that it answers, if it answers one. */
export const parent = (post) =>
  post.parent === null
    ? post.is_reply && element("p", { className: "note" }, "It answers a post that is not in the export.")
    : element("blockquote", { className: "text", dir: "auto" }, element("small", {}, "In reply to: "), post.parent);
