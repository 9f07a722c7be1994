/**
 * The page is described afresh after each event, and `render` changes only what differs. So an
 * element outlives updates, and with it the focus, a selection, or a click that has begun.
 * Strings always become text nodes, so no story can become markup.
 */

const SVG = "http://www.w3.org/2000/svg";
const SVG_TAGS = ["svg", "path"];
/** The attributes of these names give only an initial state, so the properties are set instead. */
const PROPERTIES = ["value", "checked"];

/** @type {WeakMap<Node, Map<string, Element | Text>>} The nodes that `render` made, by key. */
const childrenOf = new WeakMap();
/** @type {WeakMap<Node, Description>} */
const descriptionOf = new WeakMap();
/** @type {(() => void)[]} */
const afterRendering = [];
/** @type {() => Child} */
let describePage = () => null;
let isScheduled = false;

/**
 * Describes an element. Besides HTML's attributes there are:
 * - `key`, which identifies an item of a list wherever it moves;
 * - `onNAME`, a listener, after which the page is redrawn;
 * - `after`, a function that is given the element each time the page has been redrawn.
 * @param {string} selector A tag, with any classes and id: "button.primary#save".
 * @param {Attributes} attributes
 * @param {Child[]} children Arrays are flattened; null, false and "" are left out.
 * @returns {Description}
 */
export function h(selector, attributes = {}, ...children) {
  const [withoutId, id = attributes.id] = selector.split("#");
  const [tag, ...classes] = withoutId.split(".");
  const names = [...classes, attributes.class].filter(Boolean).join(" ");
  return { tag, attributes: { ...attributes, id, class: names || null }, children };
}

/** @param {string} classes Such as "muted.clip". @param {Child[]} children */
export function span(classes, ...children) {
  return h(classes ? `span.${classes}` : "span", {}, ...children);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Event} event */
function dispatch(event) {
  const element = /** @type {Element} */ (event.currentTarget);
  descriptionOf.get(element)?.attributes[`on${event.type}`]?.(event);
  redraw();
}

/** @param {any} element @param {string} name @param {unknown} value */
function setAttribute(element, name, value) {
  if (name.startsWith("on")) element.addEventListener(name.slice(2), dispatch);
  else if (PROPERTIES.includes(name)) {
    // Even an equal value would end the composition of a Chinese word.
    if (element[name] !== value || !element.matches("input, textarea")) element[name] = value ?? "";
  } else if (value == null) element.removeAttribute(name);
  else if (typeof value === "boolean" && !name.startsWith("aria-"))
    element.toggleAttribute(name, value);
  else element.setAttribute(name, value);
}

/** @param {Element} element @param {Description} description */
function update(element, description) {
  const previous = descriptionOf.get(element);
  if (previous === description) return;
  descriptionOf.set(element, description);
  // A select takes a value only once it has its options.
  render(element, description.children);
  const { attributes } = description;
  for (const name of Object.keys({ ...previous?.attributes, ...attributes }))
    if (name !== "key" && name !== "after" && attributes[name] !== previous?.attributes[name])
      setAttribute(element, name, attributes[name]);
  if (attributes.after) afterRendering.push(() => attributes.after?.(element));
}

/**
 * A child without a key is known by its place, which the children that are left out also take up.
 * @param {Child[]} children
 * @param {Map<string, Description | string>} found
 */
function flatten(children, path = "", found = new Map()) {
  children.forEach((child, place) => {
    if (Array.isArray(child)) flatten(child, `${path}${place}/`, found);
    else if (typeof child === "string") child && found.set(`${path}${place}`, child);
    else if (child) {
      const key = `${path}${child.tag} ${child.attributes.key ?? child.attributes.id ?? place}`;
      found.set(found.has(key) ? `${key} ${place}` : key, child);
    }
  });
  return found;
}

/** @param {Description | string} child */
function create(child) {
  if (typeof child === "string") return new Text(child);
  const { tag } = child;
  return SVG_TAGS.includes(tag) ? document.createElementNS(SVG, tag) : document.createElement(tag);
}

/** @param {Element} parent @param {Child[]} children */
function render(parent, children) {
  const wanted = flatten(children);
  const nodes = childrenOf.get(parent) ?? new Map();
  childrenOf.set(parent, nodes);
  for (const [key, node] of nodes)
    if (!wanted.has(key)) {
      node.remove();
      nodes.delete(key);
    }
  let next = parent.firstChild;
  for (const [key, child] of wanted) {
    const node = nodes.get(key) ?? create(child);
    nodes.set(key, node);
    if (typeof child !== "string") update(node, child);
    else if (node.data !== child) node.data = child;
    // Moving an element would take the focus from it, so the others move around it.
    if (node === next || node.contains(document.activeElement)) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** Call it when anything that the page shows has changed. Calls in a row cost one rendering. */
export function redraw() {
  if (isScheduled) return;
  isScheduled = true;
  queueMicrotask(() => {
    isScheduled = false;
    render(byId("page"), [describePage()]);
    for (const action of afterRendering.splice(0)) action();
  });
}

/** @param {() => void} action It runs once, when the page shows the present state. */
export function afterRedraw(action) {
  afterRendering.push(action);
  redraw();
}

/** @param {() => Child} describe */
export function mount(describe) {
  describePage = describe;
  redraw();
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
