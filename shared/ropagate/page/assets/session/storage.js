// What this tab remembers until it closes or signs out.

const PREFIX = "ropagate.v1.";

export function read(key) {
  try {
    return JSON.parse(sessionStorage.getItem(PREFIX + key));
  } catch {
    return null;
  }
}

export function write(key, value) {
  if (value === null) sessionStorage.removeItem(PREFIX + key);
  else sessionStorage.setItem(PREFIX + key, JSON.stringify(value));
}

export const forgetAll = () => sessionStorage.clear();

// A draft outlives its session, and someone else may be the next to sign in.
const draftKey = (name) => `draft.${read("person")}.${name}`;

export const readDraft = (name) => read(draftKey(name));

export const writeDraft = (name, value) => write(draftKey(name), value);

export function draftNames(start) {
  const own = PREFIX + draftKey("");
  return Object.keys(sessionStorage)
    .filter((key) => key.startsWith(own + start))
    .map((key) => key.slice(own.length));
}
