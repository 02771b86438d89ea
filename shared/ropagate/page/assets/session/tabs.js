// Hands the local stack's token to a new tab, which has no provider to ask. It is never written to disk.

import { read } from "./storage.js";

const channel = new BroadcastChannel("ropagate.session");

export function listenToTabs({ onToken, onSignOut }) {
  channel.onmessage = ({ data: { type, token } }) => {
    const own = read("tokens")?.token;
    if (type === "wanted" && own) channel.postMessage({ type: "offered", token: own });
    if (type === "offered" && !own && !read("signedOut")) onToken(token);
    if (type === "ended" && own && own === token) onSignOut();
  };
}

export const askTabs = () => channel.postMessage({ type: "wanted" });

export const signOutOfTabs = () => channel.postMessage({ type: "ended", token: read("tokens")?.token });
