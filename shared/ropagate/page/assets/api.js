// Calls to the API, as the person who is signed in.

import { fetchWithRetries, pause } from "./retry.js";
import { queryString } from "./routes.js";
import { currentToken, endSession, renewToken } from "./session/session.js";

export class ApiError extends Error {
  constructor(status, { code, message, remedy } = {}) {
    super(message ?? (status === 429 ? "The service is busy." : "The service did not answer as it should."));
    this.status = status;
    this.code = code;
    this.remedy = remedy ?? "Try again in a moment.";
  }
}

let onSessionEnd = () => {};

export function whenSessionEnds(listener) {
  onSessionEnd = listener;
}

// No project can have this name.
export const ALL_PROJECTS = "~all";

export const ofProject = (project, path) =>
  project === ALL_PROJECTS ? `/api/${path}` : `/api/projects/${segment(project)}/${path}`;

export const ofBuild = (project, { build }) => ofProject(project, `builds/${segment(build)}`);

export const segment = (text) => encodeURIComponent(text);

export async function get(path, query = {}) {
  return readJson(await send(path + queryString(query)));
}

export async function getAll(path, query = {}) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(path, { ...query, limit: 200, cursor });
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

export const getBuild = (project, build) => get(ofBuild(project, build), { scope: build.scope });

export async function post(path, body) {
  return readJson(await send(path, { method: "POST", body: JSON.stringify(body) }));
}

export async function download(path, query, name) {
  const reply = await send(path + queryString(query));
  saveAs(reply.headers.get("Location") ?? URL.createObjectURL(await reply.blob()), name);
}

export function saveAs(address, name) {
  const link = document.createElement("a");
  link.href = address;
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function readJson(reply) {
  if (reply.headers.has("Location")) {
    throw new ApiError(413, { message: "There is too much to show here.", remedy: "Narrow it down, or download it." });
  }
  return reply.json();
}

async function send(url, options = {}) {
  let reply = await attempt(url, options, currentToken);
  if (reply?.status === 401) reply = await attempt(url, options, renewToken);
  if (!reply || reply.status === 401) {
    if (endSession()) onSessionEnd("expired");
    throw new ApiError(401, { message: "You are no longer signed in.", remedy: "Sign in again." });
  }
  if (!reply.ok) throw new ApiError(reply.status, (await reply.json().catch(() => null))?.error);
  if (reply.status !== 202) return reply;
  // A large download is being made in the background.
  const [{ path }] = await Promise.all([reply.json(), pause(1000)]);
  return send(path);
}

async function attempt(url, options, findToken) {
  try {
    const token = await findToken();
    // The page may not follow a redirect to the bucket, so it asks for the link to a large reply instead.
    const headers = {
      Authorization: `Bearer ${token}`,
      "Content-Type": "application/json",
      Prefer: "return=link, respond-async",
    };
    return token && (await fetchWithRetries(url, { ...options, headers }));
  } catch {
    const remedy = "Check your connection and try again.";
    throw new ApiError(0, { message: "The service could not be reached.", remedy });
  }
}
