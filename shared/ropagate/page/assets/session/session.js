// The token with which this tab calls the API.

import { fetchWithRetries } from "../retry.js";
import { finishSignIn, goToProvider, isBackFromProvider, providerSignOutUrl, refreshTokens } from "./oidc.js";
import { forgetAll, read, write } from "./storage.js";
import { signOutOfTabs } from "./tabs.js";

const RENEW_EARLY_MS = 30_000;

let config = null;
let renewal = null;

export const usesProvider = () => config.auth === "oidc";

export const hasSession = () => Boolean(read("tokens"));

export const hasSignedOut = () => Boolean(read("signedOut"));

/** Gives the trouble, if the provider has just sent the person back without signing them in. */
export async function openSession() {
  const reply = await fetchWithRetries("/config.json");
  if (!reply.ok) throw new Error(`/config.json answered ${reply.status}.`);
  config = await reply.json();
  if (!usesProvider() || !isBackFromProvider()) return null;
  const { tokens, trouble } = await finishSignIn(config);
  if (tokens) begin(tokens);
  return trouble;
}

/** For the local stack. A token that it does not accept leaves the session as it was. */
export async function useToken(text) {
  // The whole link may have been pasted, and a header can hold nothing but visible ASCII.
  const token = encodeURI(text.trim().replace(/^.*token=/i, ""));
  const reply = await fetchWithRetries("/api/me", { headers: { Authorization: `Bearer ${token}` } });
  if (reply.status !== 401) begin({ token });
  return reply.status !== 401;
}

function begin(tokens) {
  write("tokens", tokens);
  write("signedOut", null);
}

export const signInAtProvider = () => goToProvider(config, { askAgain: hasSignedOut() });

export async function currentToken() {
  const { token, refresh, expiresAt } = read("tokens") ?? {};
  return refresh && expiresAt && expiresAt - RENEW_EARLY_MS < Date.now() ? renewToken() : token;
}

/** Calls share one renewal, because a provider may take a refresh token only once. */
export function renewToken() {
  renewal ??= renew().finally(() => (renewal = null));
  return renewal;
}

async function renew() {
  const refresh = read("tokens")?.refresh;
  const tokens = refresh && (await refreshTokens(config, refresh));
  if (tokens && hasSession()) write("tokens", tokens);
  return tokens?.token;
}

/** Drafts stay. Says whether there was a session to end. */
export function endSession() {
  const had = hasSession();
  write("tokens", null);
  return had;
}

export function signOut() {
  if (!usesProvider()) signOutOfTabs();
  forgetAll();
  write("signedOut", true);
  location.assign(providerSignOutUrl(config) ?? "/");
}
