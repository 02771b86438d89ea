// The bar at the top, and the place under it where views go.

import { ALL_PROJECTS } from "../api.js";
import { linkTo } from "../routes.js";
import { signOut } from "../session/session.js";
import { fill, focusOn, h } from "./dom.js";

const SECTIONS = [
  ["Inbox", ["", "reviews"]],
  ["Organisation", ["organisation"]],
  ["Data map", ["map", "where", "request", "held"]],
  ["Open items", ["open-items"]],
  ["Regular reviews", ["due"]],
  ["Record", ["record"]],
  ["Audit log", ["audit"]],
];

const ALSO_FOR_ALL = ["map", "where", "request", "held", "record"];

const main = document.getElementById("main");

export function showView(view) {
  const heading = fill(main, view).querySelector("h1");
  document.title = heading ? `${heading.textContent} · ropagate` : "ropagate";
  scrollTo(0, 0);
  focusOn(heading, { preventScroll: true });
}

export function showFrame({ me, route, projects, canSignOut }) {
  const icon = document.querySelector("link[rel=icon]").href;
  fill(
    document.getElementById("top"),
    h("button.skip", { onclick: () => focusOn(main) }, "Skip to content"),
    h("a.brand", { href: linkTo("") }, h("img", { src: icon, alt: "", width: 26, height: 26 }), "ropagate"),
    me && navigation(route, projects),
    h(
      "div.account",
      me && h("span.who", h("bdi", me.name), h("small", me.role)),
      canSignOut && h("button.plain", { onclick: signOut }, "Sign out"),
    ),
  );
}

function navigation(route, projects) {
  const waiting = projects.reduce((sum, each) => sum + each.pending_reviews, 0);
  const count = waiting > 0 && h("span.count", waiting, h("span.unseen", " waiting"));
  const link = ([label, names]) =>
    h("a", { href: linkTo(names[0]), "aria-current": names.includes(route.name) && "page" }, label, !names[0] && count);
  const isOffered = ([, names]) => projects.length > 1 || names[0] !== "organisation";
  return h("nav", { "aria-label": "Sections" }, SECTIONS.filter(isOffered).map(link));
}

export const offersAll = (route, projects) => projects.length > 1 && ALSO_FOR_ALL.includes(route.name);

/** A view's heading, with a choice of project if the view is about one. */
export function pageHead({ route, project, projects }, title, lead) {
  const onchange = ({ target }) => location.assign(linkTo(route.name, { project: target.value }));
  const all = offersAll(route, projects) ? [ALL_PROJECTS] : [];
  const names = new Set([...all, ...projects.map((each) => each.project), project]);
  const options = [...names].map((name) =>
    h("option", { value: name, selected: name === project }, name === ALL_PROJECTS ? "All projects" : name),
  );
  return h(
    "div.page-head",
    h("div", h("h1", title), h("p.quiet", lead)),
    project &&
      h("div.field", h("label", { for: "project" }, "Project"), h("select", { id: "project", onchange }, options)),
  );
}

/** `links` are `[label, address, isCurrent]`. */
export function tabs(label, links) {
  const link = ([text, href, isCurrent]) => h("a", { href, "aria-current": isCurrent && "page" }, text);
  return h("nav.tabs", { "aria-label": label }, links.map(link));
}
