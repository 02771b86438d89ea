// What an approval must settle, so that a form can ask before the service refuses. See ropagate/privacy/problems.py.

import { countryName, destinationsOf } from "./labels/law.js";
import { ADEQUACY_AS_OF, ADEQUATE, ADEQUATE_IF_CERTIFIED, EEA, REQUIRED, RETENTION } from "./labels/tables.js";

const CONDITIONS = { 9: "article_9_condition", 10: "authorising_law" };

/** Why the transfer has no safeguard, if it has none. `adequacy` holds the policy's changes to the list. */
export function transferFault(transfer, adequacy) {
  const isOn = (list, country) => list.includes(country) && !adequacy?.remove.includes(country);
  function faultOf({ country, mechanism }) {
    const name = countryName(country);
    if (EEA.includes(country) || isOn([...ADEQUATE, ...(adequacy?.add ?? [])], country)) return null;
    if (!mechanism) return `The transfer to ${name} needs a safeguard.`;
    if (!["adequacy", "data_privacy_framework"].includes(mechanism) || isOn(ADEQUATE_IF_CERTIFIED, country))
      return null;
    return `${name} has no adequacy decision, by the list of ${ADEQUACY_AS_OF}. It needs another safeguard.`;
  }
  return destinationsOf(transfer).map(faultOf).find(Boolean);
}

/** A period and a criterion are two ways to state one obligation. */
export const partsOf = (name) => (RETENTION.includes(name) ? RETENTION : [name]);

export const lacks = (obligations, name) => partsOf(name).every((part) => obligations[part] == null);

/** The obligations that an approval has to supply, because they are missing or will not do. */
export function unmet({ obligations, limits, as_processor: isProcessor }) {
  const conditions = (limits?.articles ?? []).map((article) => CONDITIONS[article]);
  return [
    ...(isProcessor ? ["transfer"] : [...REQUIRED, ...conditions]).filter((name) => lacks(obligations, name)),
    limits && transferFault(obligations.transfer, limits.adequacy) && "transfer",
    obligations.retention_days > (limits?.max_retention_days ?? Infinity) && "retention_days",
  ].filter(Boolean);
}

/** An approval can do without these, but leaves an open item. */
export function advisable({ obligations, as_processor: isProcessor }) {
  const isWeighed = obligations.legal_basis === "legitimate_interests" && !isProcessor;
  return isWeighed && !obligations.balancing_test ? ["balancing_test"] : [];
}
