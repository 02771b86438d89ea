// Picks the view that the address names, and shows it to whoever is signed in.

import { ALL_PROJECTS, get, getAll, whenSessionEnds } from "./api.js";
import { currentRoute, setQuery } from "./routes.js";
import { hasSession, openSession, signOut, useToken, usesProvider } from "./session/session.js";
import { askToSignIn } from "./session/sign-in.js";
import { read, write } from "./session/storage.js";
import { askTabs, listenToTabs } from "./session/tabs.js";
import { offersAll, showFrame, showView } from "./ui/frame.js";
import { empty, failure, loading, notice } from "./ui/states.js";
import * as audit from "./views/audit.js";
import * as due from "./views/due.js";
import * as inbox from "./views/inbox.js";
import * as map from "./views/map/map.js";
import * as held from "./views/map/table-history.js";
import * as request from "./views/map/request.js";
import * as where from "./views/map/where.js";
import * as openItems from "./views/open-items.js";
import * as organisation from "./views/overview.js";
import * as record from "./views/record.js";
import * as reviews from "./views/review/review.js";

const VIEWS = new Map(
  Object.entries({
    "": inbox,
    reviews,
    organisation,
    map,
    where,
    request,
    held,
    "open-items": openItems,
    due,
    record,
    audit,
  }),
);
const ACROSS_PROJECTS = ["", "reviews", "organisation"];

let me = null;
let turn = 0;

export async function start(linkToken) {
  whenSessionEnds((trouble) => signIn(trouble));
  // An inbox that was left open in a tab must not hide what has arrived since.
  document.addEventListener("visibilitychange", () => {
    const { name, query } = currentRoute();
    if (!document.hidden && me && !name && !query.status) show();
  });
  const trouble = await openSession();
  if (trouble) return signIn(trouble);
  if (!usesProvider()) listenToTabs({ onToken: show, onSignOut: signOut });
  if (!usesProvider() && !linkToken && !hasSession()) askTabs();
  show(linkToken);
}

function signIn(trouble) {
  turn += 1;
  me = null;
  showFrame({});
  showView(askToSignIn(trouble, show));
}

export async function show(token) {
  const mine = ++turn;
  const isCurrent = () => mine === turn;
  showView(loading());
  try {
    // Where there is a provider, a link must not be able to sign its reader in as someone else.
    const isOffered = Boolean(token) && !usesProvider();
    const isRefused = isOffered && !(await useToken(token));
    if (isOffered) me = null;
    if (!hasSession()) return signIn(isRefused && "refused");
    const view = await build(currentRoute(), isCurrent);
    if (!isCurrent()) return;
    if (isRefused)
      view.prepend(notice("warn", `The link's token is not accepted. You are still signed in as ${me.name}.`));
    showView(view);
  } catch (error) {
    if (!isCurrent()) return;
    if (!me) showFrame({ canSignOut: true });
    showView(failure(error, () => location.reload(), "h1"));
  }
}

async function build(route, isCurrent) {
  const [person, projects] = await Promise.all([me ?? get("/api/me"), getAll("/api/projects")]);
  const view = VIEWS.get(route.name);
  if (!isCurrent()) return null;
  me = person;
  write("person", me.name);
  const isOfProject = view && !ACROSS_PROJECTS.includes(route.name);
  const project = isOfProject ? chooseProject(route, projects) : null;
  const frame = { me, route, project, projects, canSignOut: true };
  showFrame(frame);
  if (!view) return empty("There is no such page", "The link may be incomplete. Try the inbox.", "h1");
  if (isOfProject && !project) return empty("No projects yet", "A project appears with its first upload.", "h1");
  const recount = async () => {
    const fresh = await getAll("/api/projects").catch(() => projects);
    if (isCurrent()) showFrame({ ...frame, projects: fresh });
  };
  return view.render({ ...frame, query: route.query, recount });
}

function chooseProject(route, projects) {
  const names = [...projects.map((each) => each.project), ...(offersAll(route, projects) ? [ALL_PROJECTS] : [])];
  const project = route.query.project ?? names.find((name) => name === read("project")) ?? names[0];
  if (project) {
    write("project", project);
    setQuery({ project });
  }
  return project;
}
