// What someone sees who is not signed in.

import { h } from "../ui/dom.js";
import { loading, notice } from "../ui/states.js";
import { hasSignedOut, signInAtProvider, usesProvider } from "./session.js";

const TROUBLES = {
  expired: "Your session has ended. Sign in to carry on: whatever you typed is kept.",
  foreign: "That sign-in was not started in this tab, so it was not accepted.",
  refused: "Your organisation's sign-in service did not let you in. If that is a surprise, ask an admin.",
  failed: "The sign-in could not be completed. Try again.",
};

export function askToSignIn(trouble, onToken) {
  if (usesProvider() && !trouble && !hasSignedOut()) {
    signInAtProvider();
    return loading("Taking you to sign in…");
  }
  const refusedToken =
    "That token is not accepted. It may be cut short, or from before the service restarted. Whatever you typed is kept.";
  return h(
    "section.card.sign-in",
    h("h1", hasSignedOut() ? "You are signed out" : "Sign in"),
    h("p.quiet", "Review how your organisation's data warehouse uses personal data."),
    trouble && notice("warn", usesProvider() ? TROUBLES[trouble] : refusedToken),
    usesProvider() ? h("button.primary", { onclick: signInAtProvider }, "Sign in") : tokenForm(onToken),
  );
}

function tokenForm(onToken) {
  const input = h("input", {
    id: "token",
    type: "password",
    autocomplete: "one-time-code",
    required: true,
    "aria-describedby": "token-hint",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    onToken(input.value);
  };
  return h(
    "form.stack",
    { onsubmit },
    h(
      "div.field",
      h("label", { for: "token" }, "Token"),
      input,
      h(
        "p.hint",
        { id: "token-hint" },
        "Open the link that ropagate printed when it started, or paste that link or its token here.",
      ),
    ),
    h("button.primary", "Sign in"),
  );
}
