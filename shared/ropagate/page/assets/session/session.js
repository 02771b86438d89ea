// The token with which this tab calls the API.

import { finishSignIn, goToProvider, isBackFromProvider, providerSignOutUrl, refreshTokens } from "./oidc.js";
import { forgetAll, read, write } from "./storage.js";

const RENEW_EARLY_MS = 30_000;

let config = null;
let renewal = null;

export const usesProvider = () => config.auth === "oidc";

export const hasSession = () => Boolean(read("tokens"));

export const hasSignedOut = () => Boolean(read("signedOut"));

/** Gives the trouble, if the provider has just sent the person back without signing them in. */
export async function openSession() {
  const reply = await fetch("/config.json");
  if (!reply.ok) throw new Error(`/config.json answered ${reply.status}.`);
  config = await reply.json();
  if (!usesProvider() || !isBackFromProvider()) return null;
  const { tokens, trouble } = await finishSignIn(config);
  if (tokens) begin(tokens);
  return trouble;
}

/** Where there is a provider, a link must not be able to sign its reader in as someone else. */
export function useToken(token) {
  // A header can hold nothing but visible ASCII.
  if (!usesProvider()) begin({ token: encodeURI(token.trim()) });
  return !usesProvider();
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
  forgetAll();
  write("signedOut", true);
  location.assign(providerSignOutUrl(config) ?? "/");
}
