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

try {
  const token = takeLinkToken();
  const { start, show } = await import("./app.js");
  await start(token);
  addEventListener("hashchange", () => show(takeLinkToken()));
} catch (error) {
  document.getElementById("starting")?.remove();
  document.getElementById("broken")?.removeAttribute("hidden");
  throw error;
}
