// The only place that makes elements. Strings become text nodes, so nothing that a user wrote can become markup.

// These would let a name reverse the words that follow it.
const DIRECTION_OVERRIDES = /[\u202a-\u202e\u2066-\u2069]/g;

/** `h("p.quiet", {id: "x"}, "text", element)`. The attributes are optional, and children that are absent are left out. */
export const h = (spec, ...rest) => make("http://www.w3.org/1999/xhtml", spec, rest);

export const svg = (spec, ...rest) => make("http://www.w3.org/2000/svg", spec, rest);

export function fill(element, ...children) {
  const present = children.flat(Infinity).filter(Boolean);
  const asNode = (child) => (child instanceof Node ? child : String(child).replace(DIRECTION_OVERRIDES, "\ufffd"));
  element.replaceChildren(...present.map(asNode));
  return element;
}

function make(namespace, spec, rest) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElementNS(namespace, tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value || value === 0 || value === "") element.setAttribute(name, value === true ? "" : value);
  }
  element.classList.add(...classes);
  return fill(element, rest);
}

/** Lets a long name break between its words. */
export const breakable = (text) => text.split(/(?<=[_.])(?![_.])/).map((part, at) => [at > 0 && h("wbr"), part]);

/** The name of a table or column. */
export const named = (text) => h("bdi.name", breakable(text));

const opened = new Map();

/** A `details` whose body is made when it is first opened. With a `key`, it stays as it was left when it is made anew. */
export function disclosure(spec, summary, makeBody, { isOpen = false, key } = {}) {
  const open = opened.get(key) ?? isOpen;
  const body = h("div.disclosed", open && makeBody());
  const ontoggle = ({ target }) => {
    if (key) opened.set(key, target.open);
    if (target.open && !body.firstChild) fill(body, makeBody());
  };
  return h(spec, { open, ontoggle }, h("summary", summary), body);
}

export function focusOn(element, options) {
  element?.setAttribute("tabindex", "-1");
  element?.focus(options);
}
