// Picks the view that the address names, and shows it to whoever is signed in.

import { get, getAll, whenSessionEnds } from "./api.js";
import { currentRoute, setQuery } from "./routes.js";
import { hasSession, openSession, useToken } from "./session/session.js";
import { askToSignIn } from "./session/sign-in.js";
import { read, write } from "./session/storage.js";
import { showFrame, showView } from "./ui/frame.js";
import { empty, failure, loading } from "./ui/states.js";

const VIEWS = new Map([
  ["", () => import("./views/inbox.js")],
  ["reviews", () => import("./views/review/review.js")],
  ["map", () => import("./views/map/map.js")],
  ["where", () => import("./views/map/where.js")],
  ["held", () => import("./views/map/table-history.js")],
  ["open-items", () => import("./views/open-items.js")],
  ["record", () => import("./views/record.js")],
  ["audit", () => import("./views/audit.js")],
]);
const ACROSS_PROJECTS = ["", "reviews"];

let me = null;
let turn = 0;

export async function start(linkToken) {
  whenSessionEnds((trouble) => signIn(trouble));
  // An inbox that was left open in a tab must not hide what has arrived since.
  document.addEventListener("visibilitychange", () => !document.hidden && me && !currentRoute().name && show());
  const trouble = await openSession();
  if (trouble) signIn(trouble);
  else show(linkToken);
}

function signIn(trouble) {
  turn += 1;
  me = null;
  showFrame({});
  showView(askToSignIn(trouble, show));
}

export async function show(token) {
  if (token && useToken(token)) me = null;
  if (!hasSession()) return signIn();
  const mine = ++turn;
  const isCurrent = () => mine === turn;
  showView(loading());
  try {
    const view = await build(currentRoute(), isCurrent);
    if (isCurrent()) showView(view);
  } catch (error) {
    if (!isCurrent()) return;
    if (!me) showFrame({ canSignOut: true });
    showView(failure(error, () => location.reload(), "h1"));
  }
}

async function build(route, isCurrent) {
  const [person, projects, view] = await Promise.all([
    me ?? get("/api/me"),
    getAll("/api/projects"),
    VIEWS.get(route.name)?.(),
  ]);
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
  const last = projects.find((each) => each.project === read("project"));
  const project = route.query.project ?? (last ?? projects[0])?.project;
  if (project) {
    write("project", project);
    setQuery({ project });
  }
  return project;
}
