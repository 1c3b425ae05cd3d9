// A screen is a function from its state to a tree of plain objects. `render` brings the document
// into line with that tree and touches only what differs, so focus, selection and scrolling stay.
// Strings only ever become text nodes and attribute values: nothing here parses markup.

/**
 * @typedef {(event: Event) => void} Listener
 * @typedef {Record<string, string | number | boolean | Listener | null | undefined>} Attributes
 * @typedef {{tag: string, attributes: Attributes, children: (View | string)[]}} View
 * @typedef {View | string | number | false | null | undefined | Contents} Content
 * @typedef {Content[]} Contents
 */

const SVG_TAGS = new Set(["svg", "path"]);
// What the user changes is in a property, which the attribute of the same name does not follow.
const PROPERTIES = new Set(["value", "checked", "indeterminate"]);

/** @type {WeakMap<Node, View | string>} */
const shown = new WeakMap();

/** @type {(content: Content, into?: (View | string)[]) => (View | string)[]} */
function flatten(content, into = []) {
  if (Array.isArray(content)) content.forEach((item) => flatten(item, into));
  // What is absent keeps its place, so that its siblings are matched with the same nodes as before.
  else if (content === false || content === null || content === undefined) into.push("");
  else into.push(typeof content === "number" ? String(content) : content);
  return into;
}

/**
 * `selector` is a tag with any classes, as in "p.note". The attribute `key` names one of a list, and
 * those such as `onclick` are listeners. A view that is given again unchanged is skipped.
 * @type {(selector: string, attributes?: Attributes, ...children: Contents) => View}
 */
export function h(selector, attributes = {}, ...children) {
  const [tag = "div", ...classes] = selector.split(".");
  return { tag, attributes: { ...attributes, class: classes.join(" ") || null }, children: flatten(children) };
}

/** @type {(element: Element, name: string, value: Attributes[string]) => void} */
function setAttribute(element, name, value) {
  if (name.startsWith("on")) Reflect.set(element, name, typeof value === "function" ? value : null);
  else if (PROPERTIES.has(name)) Reflect.set(element, name, value);
  else if (value === false || value === null || value === undefined) element.removeAttribute(name);
  else element.setAttribute(name, value === true ? "" : String(value));
}

/** @type {(node: Node, view: View | string) => void} */
function update(node, view) {
  const old = shown.get(node);
  if (old === view) return;
  shown.set(node, view);
  if (typeof view === "string") {
    node.nodeValue = view;
    return;
  }
  const element = /** @type {Element} */ (node);
  const before = typeof old === "object" ? old.attributes : {};
  // A select can take its value only once it has its options.
  updateChildren(element, view.children);
  for (const name of Object.keys({ ...before, ...view.attributes })) {
    const present = PROPERTIES.has(name) ? Reflect.get(element, name) : before[name];
    if (name !== "key" && present !== view.attributes[name]) setAttribute(element, name, view.attributes[name]);
  }
}

/** @type {(view: View | string) => Node} */
function create(view) {
  if (typeof view === "string") return document.createTextNode("");
  if (SVG_TAGS.has(view.tag)) return document.createElementNS("http://www.w3.org/2000/svg", view.tag);
  return document.createElement(view.tag);
}

/** @type {(view: View | string | undefined, index: number) => string} */
function identityOf(view, index) {
  if (typeof view !== "object") return `text at ${index}`;
  return view.attributes.key === undefined ? `${view.tag} at ${index}` : `${view.tag} named ${view.attributes.key}`;
}

/** @type {(parent: Element, views: (View | string)[]) => void} */
function updateChildren(parent, views) {
  const unclaimed = new Map([...parent.childNodes].map((node, index) => [identityOf(shown.get(node), index), node]));
  const nodes = views.map((view, index) => {
    const identity = identityOf(view, index);
    const node = unclaimed.get(identity) ?? create(view);
    unclaimed.delete(identity);
    update(node, view);
    return node;
  });
  const wanted = new Set(nodes);
  for (const node of [...parent.childNodes]) if (!wanted.has(node)) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @type {(parent: Element, content: Content) => void} */
export function render(parent, content) {
  const focused = document.activeElement;
  updateChildren(parent, flatten(content));
  // A node loses the focus when it moves among its siblings.
  if (focused instanceof HTMLElement && focused.isConnected && document.activeElement === document.body)
    focused.focus({ preventScroll: true });
}

/** @type {(event: Event) => string} */
export const valueOf = (event) => /** @type {HTMLInputElement} */ (event.currentTarget).value;
