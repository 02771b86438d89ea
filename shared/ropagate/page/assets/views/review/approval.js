// What an approval supplies besides its reason, for the selected changes and no others.

import { obligationWords } from "../../labels/law.js";
import { LONGEST_DAYS, OBLIGATIONS } from "../../labels/tables.js";
import { activityName, distinct, label, listing } from "../../labels/text.js";
import { advisable, lacks, partsOf, unmet } from "../../requirements.js";
import { h } from "../../ui/dom.js";
import { cautions, checkbox, field, limited } from "../../ui/forms.js";
import { obligationFields } from "../../ui/obligation-fields.js";

/** `arrange` takes the bindings of those changes; `values` gives the request's fields. */
export function approvalFields() {
  const [fields, warnings] = [obligationFields(), cautions()];
  const advice = h(
    "p.quiet",
    "To approve, supply these. What fills a gap leaves the stated obligations of other changes as they are.",
  );
  const override = checkbox(
    { name: "override" },
    "Approve on other obligations",
    h("small", "Such as a shorter time to keep the data than is stated."),
  );
  const compatibility = limited(h("textarea", { name: "compatibility", rows: 2 }), 4000);
  const hint = "The data was collected for another purpose. Say why this one fits it, unless your reason does.";
  const compatibilityField = field("Compatibility, Art. 6(4)", compatibility, hint);

  function arrange(bindings) {
    const required = bindings.flatMap(unmet);
    const limits = bindings.map((binding) => binding.limits).filter(Boolean);
    override.hidden = !bindings.length;
    const isOverriding = override.control.checked && !override.hidden;
    fields.arrange({
      shown: isOverriding ? Object.keys(OBLIGATIONS) : [...required, ...bindings.flatMap(advisable)],
      required,
      mostDays: limits.reduce((most, each) => Math.min(most, each.max_retention_days ?? most), LONGEST_DAYS),
      adequacy: limits[0]?.adequacy ?? null,
    });
    advice.hidden = !required.length;
    compatibilityField.hidden = compatibility.disabled = !bindings.some((binding) => binding.collected_for.length);
    warnings.show(replacements(bindings, fields.values()));
  }

  const values = () => ({
    obligations: fields.values(),
    compatibility: (!compatibility.disabled && compatibility.value.trim()) || undefined,
  });
  return { elements: [compatibilityField, override, advice, fields.element, warnings.element], arrange, values };
}

/** A value that any of the bindings lacks only fills gaps. Any other replaces what is stated. */
function replacements(bindings, supplied) {
  const replacing = Object.keys(supplied).filter((name) => !bindings.some((each) => lacks(each.obligations, name)));
  const words = (name, obligations) =>
    listing(
      partsOf(name)
        .filter((part) => obligations[part])
        .map((part) => obligationWords(part, obligations[part])),
    );
  const sentence = (name, { activity, obligations }) => {
    const [was, now] = [words(name, obligations), words(name, supplied)];
    const where = activity ? ` of “${activityName(activity)}”` : "";
    return (
      now &&
      was !== now &&
      `The stated ${label(OBLIGATIONS, partsOf(name)[0])}${where} is ${was}. For these changes it becomes ${now}.`
    );
  };
  return distinct(replacing.flatMap((name) => bindings.map((binding) => sentence(name, binding)))).filter(Boolean);
}
