// Numbers, lists, dates and names as they read in a sentence.

const LOCALE = "en-GB";
const DAY = { day: "numeric", month: "short", year: "numeric" };

export const number = (count) => count.toLocaleString(LOCALE);

export const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const spaced = (code) => code.replaceAll("_", " ");

/** The tables are those of ropagate/labels.py, which the service adds to the page as `tables.js`. */
export const label = (table, code) => (Object.hasOwn(table, code) ? table[code] : spaced(code));

export const capitalLabel = (table, code) => capital(label(table, code));

/** In the unit that it was most likely written in, as `period` in ropagate/labels.py gives it. */
export function period(days) {
  const months = Math.round((days * 12) / 365);
  if (months < 3 || Math.floor((months * 365) / 12) !== days) return counted(days, "day");
  return months % 12 ? counted(months, "month") : counted(months / 12, "year");
}

/** So that "email" finds "E-mail". */
export const searchable = (text) => text.toLowerCase().replaceAll("-", "");

export const distinct = (items) => [...new Set(items)];

/** "a, b and c" as a list of parts, which may be elements. */
export function joined(items, most = Infinity) {
  const parts = items.length > most ? [...items.slice(0, most - 1), `${number(items.length - most + 1)} more`] : items;
  return parts.flatMap((part, at) => (at ? [at === parts.length - 1 ? " and " : ", ", part] : [part]));
}

export const listing = (texts, most) => joined(distinct(texts), most).join("");

export const activityName = (name) => (name ? capital(spaced(name)) : "Outside any activity");

/** `Name <address>` is the name. */
export const personName = (author) => author.match(/^"?([^<]+?)"?\s*<[^<>]+@[^<>]+>$/)?.[1] ?? author;

/** `model.shop.orders` is `orders`. */
export const nodeName = (id) => id.split(".").slice(2).join(".") || id;

export const day = (date) => new Date(date).toLocaleDateString(LOCALE, { ...DAY, timeZone: "UTC" });

export const today = () => new Date().toISOString().slice(0, 10);

export const moment = (time) =>
  new Date(time).toLocaleString(LOCALE, { ...DAY, hour: "2-digit", minute: "2-digit", timeZoneName: "short" });

export function ago(time) {
  const minutes = Math.floor((Date.now() - new Date(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${counted(minutes, "minute")} ago`;
  if (minutes < 48 * 60) return `${counted(Math.floor(minutes / 60), "hour")} ago`;
  return `${counted(Math.floor(minutes / (24 * 60)), "day")} ago`;
}
