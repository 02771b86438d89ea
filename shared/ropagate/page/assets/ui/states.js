// Loading, empty, failed, and what came of an action.

import { fill, h } from "./dom.js";

export const loading = (text = "Loading…") => h("p.state.loading", { role: "status" }, text);

export const empty = (title, text, heading = "h2") => h("div.state", h(heading, title), h("p", text));

export function failure(error, retry, heading = "h2") {
  const isFinal = error.status >= 400 && error.status < 500 && error.status !== 429;
  if (!error.remedy) console.error(error);
  return h(
    "div.state",
    { role: "alert" },
    h(heading, isFinal ? error.message : "This could not be loaded"),
    h("p", isFinal ? error.remedy : explain(error)),
    !isFinal && h("button", { onclick: retry }, "Try again"),
  );
}

export const explain = (error) => (error.remedy ? `${error.message} ${error.remedy}` : "Reload the page to try again.");

/** `tone` is good, info, warn or bad. */
export const notice = (tone, ...children) => h(`div.notice.${tone}`, children);

/** What came of an act. The next act clears it. */
export const news = (content) => h("div.outcome", { role: "alert" }, content);

/** A part of a view that loads by itself. Of overlapping loads, the last one asked for is shown. */
export function region(spec = "div") {
  const element = h(spec);
  let turn = 0;
  async function load(make) {
    const mine = ++turn;
    if (!element.firstChild) fill(element, loading());
    element.setAttribute("aria-busy", "true");
    const content = await make().catch((error) => failure(error, () => load(make)));
    if (mine === turn) fill(element, content).removeAttribute("aria-busy");
  }
  return { element, load };
}

export function lazily(make, spec) {
  const { element, load } = region(spec);
  load(make);
  return element;
}
