// The part of the address after the #.

export function currentRoute() {
  const [path, ...rest] = location.hash.replace(/^#\/?/, "").split("?");
  const [name, id = ""] = path.split("/");
  return { path, name, id, query: Object.fromEntries(new URLSearchParams(rest.join("?"))) };
}

export function queryString(values) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value));
  return query.size ? `?${query}` : "";
}

export const linkTo = (path, query = {}) => `#/${path}${queryString(query)}`;

export const reviewLink = (id) => linkTo(`reviews/${encodeURIComponent(id)}`);

/** Keeps the address fit to be shared, without showing the view anew. */
export function setQuery(values) {
  const { path, query } = currentRoute();
  history.replaceState(null, "", linkTo(path, { ...query, ...values }));
}
