// Imports nothing up front, so that it can take a token out of the address, or report a failure, whatever else loads.

function takeLinkToken() {
  const [path, ...rest] = location.hash.split("?");
  const query = new URLSearchParams(rest.join("?"));
  const token = query.get("token");
  if (token !== null) {
    query.delete("token");
    history.replaceState(null, "", query.size ? `${path}?${query}` : path);
  }
  return token;
}

/** A busy service turns requests away. A browser remembers a failed address, so each try has its own. */
async function withRetries(load, tries = 0) {
  try {
    return await load(tries ? `?try=${tries}` : "");
  } catch (error) {
    if (tries === 4) throw error;
    await new Promise((resume) => setTimeout(resume, 250 * 2 ** tries));
    return withRetries(load, tries + 1);
  }
}

function loadStyles(query) {
  if (getComputedStyle(document.body).getPropertyValue("--page")) return null;
  const link = document.querySelector("link[rel=stylesheet]");
  const again = Object.assign(link.cloneNode(), { href: new URL(`app.css${query}`, import.meta.url) });
  link.replaceWith(again);
  return new Promise((onload, onerror) => Object.assign(again, { onload, onerror }));
}

try {
  const token = takeLinkToken();
  await withRetries(loadStyles);
  const { start, show } = (await withRetries((query) => import(`./app.js${query}`))).default;
  await start(token);
  addEventListener("hashchange", () => show(takeLinkToken()));
} catch (error) {
  document.getElementById("starting")?.remove();
  document.getElementById("broken")?.removeAttribute("hidden");
  throw error;
}
