// What the words on the page mean.

import { FLOW_STATUSES, FLOW_STATUS_MEANINGS, FORMS, FORM_MEANINGS, GLOSSARY } from "../labels/tables.js";
import { capitalLabel } from "../labels/text.js";
import { disclosure } from "./dom.js";
import { facts } from "./lists.js";

export function glossary() {
  const explained = (words, meanings) =>
    Object.keys(meanings).map((code) => [capitalLabel(words, code), meanings[code]]);
  const entries = [
    ...explained({}, GLOSSARY),
    ...explained(FORMS, FORM_MEANINGS),
    ...explained(FLOW_STATUSES, FLOW_STATUS_MEANINGS),
  ];
  return disclosure("details.aside", "What the words mean", () => facts(entries), { key: "glossary" });
}
