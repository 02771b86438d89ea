// The authorization code flow with PKCE.

import { read, write } from "./storage.js";

const home = () => `${location.origin}/`;

export async function goToProvider(config, { askAgain }) {
  const [state, verifier] = [randomText(), randomText()];
  write("attempt", { state, verifier, hash: location.hash });
  const url = new URL(config.authorize_url);
  const query = {
    response_type: "code",
    client_id: config.client_id,
    redirect_uri: home(),
    scope: config.scope,
    state,
    code_challenge: base64url(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(verifier))),
    code_challenge_method: "S256",
    ...(askAgain && { prompt: "login" }),
  };
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  location.replace(url);
}

export const isBackFromProvider = () => /[?&](code|error)=/.test(location.search);

/** Gives `{tokens}` or `{trouble}`, and puts back the address that was first asked for. */
export async function finishSignIn(config) {
  const [answer, attempt] = [new URLSearchParams(location.search), read("attempt")];
  write("attempt", null);
  history.replaceState(null, "", `/${attempt?.hash ?? ""}`);
  if (!attempt || answer.get("state") !== attempt.state) return { trouble: "foreign" };
  if (answer.has("error")) return { trouble: "refused" };
  const grant = { code: answer.get("code"), code_verifier: attempt.verifier, redirect_uri: home() };
  const tokens = await askForTokens(config, { grant_type: "authorization_code", ...grant }).catch(() => null);
  return tokens ? { tokens } : { trouble: "failed" };
}

export async function refreshTokens(config, refresh) {
  const tokens = await askForTokens(config, { grant_type: "refresh_token", refresh_token: refresh });
  return tokens && { ...tokens, refresh: tokens.refresh ?? refresh };
}

/** Null if the provider refuses. If it cannot be reached this throws, as the session may well be alive. */
async function askForTokens(config, grant) {
  const body = new URLSearchParams({ client_id: config.client_id, ...grant });
  const reply = await fetch(config.token_url, { method: "POST", body });
  if (reply.status >= 500) throw new Error("The sign-in service failed.");
  const given = reply.ok ? await reply.json() : {};
  if (!given.id_token) return null;
  const expiresAt = given.expires_in ? Date.now() + given.expires_in * 1000 : null;
  return { token: given.id_token, refresh: given.refresh_token, expiresAt };
}

/** Cognito's own pages ignore `prompt=login`, so its session has to be ended there. */
export function providerSignOutUrl(config) {
  if (!config.issuer?.startsWith("https://cognito-idp.")) return null;
  const query = new URLSearchParams({ client_id: config.client_id, logout_uri: home() });
  return new URL(`/logout?${query}`, config.authorize_url);
}

const randomText = () => base64url(crypto.getRandomValues(new Uint8Array(32)));

function base64url(bytes) {
  const text = btoa(String.fromCharCode(...new Uint8Array(bytes)));
  return text.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}
