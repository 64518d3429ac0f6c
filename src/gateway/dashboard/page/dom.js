// Builds elements, and brings the page into step with newly built ones.
//
// A string only ever becomes a text node or an attribute's value, so a name cannot become markup.

/** @typedef {Node | string | number | false | null | undefined | Content[]} Content */
/**
 * A text or a number is an attribute. An object, such as the function of `onclick`, is a property.
 * @typedef {Record<string, string | number | boolean | object | null | undefined>} Attributes
 */

/** @type {WeakMap<Node, Record<string, object>>} */
const properties = new WeakMap();

/**
 * @param {string} tag
 * @param {Attributes} [attributes]
 * @param {Content[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} [attributes]
 * @param {Content[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * An element of index.html.
 * @param {string} id
 */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * What is typed in a form's fields, by name. Empty fields are left out.
 * @param {Event} event An event whose handler is on the form.
 * @returns {Partial<Record<string, string>>}
 */
export function typedIn(event) {
  const fields = [...new FormData(/** @type {HTMLFormElement} */ (event.currentTarget))];
  const texts = fields.map(([name, value]) => [name, String(value).trim()]);
  return Object.fromEntries(texts.filter(([, text]) => text));
}

/**
 * Gives `parent` this content, and keeps the nodes that it can. So focus, selection and scrolling
 * outlast a refresh. A node with a `data-key` is kept only for one with the same.
 * @param {Element} parent
 * @param {Content} content
 */
export function patch(parent, content) {
  const unused = [...parent.childNodes];
  const nodes = nodesOf(content).map((fresh) => {
    const index = unused.findIndex((old) => identity(old) === identity(fresh));
    return index < 0 ? fresh : update(unused.splice(index, 1)[0], fresh);
  });
  unused.forEach((node) => node.remove());
  nodes.forEach((node, index) => {
    const present = parent.childNodes[index];
    if (present !== node) parent.insertBefore(node, present ?? null);
  });
}

/** @param {Node} node */
function identity(node) {
  return `${node.nodeName} ${node instanceof Element ? node.getAttribute("data-key") : ""}`;
}

/**
 * @param {Node} old
 * @param {Node} fresh
 */
function update(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return old;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  setProperties(old, properties.get(fresh) ?? {});
  // A custom element draws its own children.
  if (!old.localName.includes("-")) patch(old, [...fresh.childNodes]);
  return old;
}

/**
 * @param {Element} element
 * @param {Attributes} attributes
 * @param {Content} children
 */
function fill(element, attributes, children) {
  /** @type {Record<string, object>} */
  const own = {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === null || value === undefined) continue;
    if (typeof value === "object" || typeof value === "function") own[name] = value;
    else element.setAttribute(name, String(value));
  }
  setProperties(element, own);
  element.append(...nodesOf(children));
  return element;
}

/**
 * @param {Element} element
 * @param {Record<string, object>} own
 */
function setProperties(element, own) {
  const gone = Object.keys(properties.get(element) ?? {}).filter((name) => !(name in own));
  Object.assign(element, Object.fromEntries(gone.map((name) => [name, null])), own);
  properties.set(element, own);
}

/**
 * @param {Content} content
 * @returns {Node[]}
 */
function nodesOf(content) {
  if (Array.isArray(content)) return content.flatMap(nodesOf);
  if (content === false || content === null || content === undefined || content === "") return [];
  return [content instanceof Node ? content : new Text(String(content))];
}
