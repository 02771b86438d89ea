// A table that dbt left behind stays listed until a reviewer says that it is gone.

import { ofProject, post } from "../../api.js";
import { disclosure, h } from "../../ui/dom.js";
import { actions, areFilledIn, field, prose } from "../../ui/forms.js";

export function confirmDropped({ project, me }, relation, onConfirmed) {
  return (
    me.role !== "viewer" && disclosure("details", "It has been dropped", () => form(project, relation, onConfirmed))
  );
}

function form(project, relation, onConfirmed) {
  const [reason, requestId] = [prose("reason"), crypto.randomUUID()];
  async function send() {
    if (!areFilledIn([reason])) return;
    await post(ofProject(project, "dropped-tables"), { relation, reason: reason.value, request_id: requestId });
    await onConfirmed();
  }
  return h(
    "form.stack",
    { onsubmit: (event) => event.preventDefault() },
    field("How do you know?", reason, "It stays in the audit log. Erasure scripts will leave the table out."),
    actions(["button", "Confirm that it was dropped", send]),
  );
}
