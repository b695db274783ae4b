// Builds elements. Strings always become text nodes, so nothing that a person or an app wrote is read as HTML.

export const byId = (id) => document.getElementById(id);

/** `element("a.note", { href, onclick }, "text", child)`. Null and false are left out, here as in attributes. */
export function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (isPresent(value)) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(isPresent));
  return node;
}

const isPresent = (value) => value != null && value !== false;

const drawn = new WeakMap();

/**
 * Make `parent` hold one child for each `[facts, draw]`. A child whose facts are unchanged is kept,
 * so that an update elsewhere does not cost the reader their focus, their selection or a click.
 */
export function reconcile(parent, entries) {
  const before = drawn.get(parent) ?? new Map();
  const after = new Map();
  for (const [facts, draw] of entries) {
    const key = JSON.stringify(facts);
    after.set(key, before.get(key) ?? draw());
  }
  for (const [key, child] of before) if (!after.has(key)) child.remove();
  [...after.values()].forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
  drawn.set(parent, after);
}

export const plural = (count, one, many) => `${count} ${count === 1 ? one : many}`;

export const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
