// Building the page. Text is only ever added as text nodes, so nothing that a user or a model wrote becomes markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

/** Give a node these children, and hide it if there are none. */
export function fill(node, ...children) {
  patch(node, children.filter(Boolean).map((child) => (child instanceof Node ? child : new Text(child))));
  node.hidden = !node.childNodes.length;
}

/** Nodes that are on the screen are changed rather than replaced, because a click on a replaced button is lost. */
function patch(parent, children) {
  children.forEach((child, index) => {
    const old = parent.childNodes[index];
    if (!old) return parent.append(child);
    if (old === child) return;
    const isLeaf = child instanceof Text || child.matches("img, input");
    if (isLeaf || old.nodeName !== child.nodeName) return old.isEqualNode(child) || old.replaceWith(child);
    for (const name of old.getAttributeNames()) if (!child.hasAttribute(name) && name !== "open") old.removeAttribute(name);
    for (const { name, value } of child.attributes) old.setAttribute(name, value);
    Object.assign(old, { onclick: child.onclick, ondblclick: child.ondblclick });
    patch(old, [...child.childNodes]);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

export function button(text, key, onclick, properties = {}) {
  return element("button", { type: "button", onclick, ...properties }, element("span", {}, text), key && element("kbd", {}, key));
}

const waitingFor = new Set(["picture"]);

/** The page is busy while it may ignore a key. If a save or a picture takes long, its buttons fade. */
export function setBusy(reason, isSo) {
  waitingFor[isSo ? "add" : "delete"](reason);
  document.body.ariaBusy = String(waitingFor.size > 0);
  document.body.classList.toggle("waiting", isBusy("save") || isBusy("picture"));
}

export const isBusy = (reason) => waitingFor.has(reason);

export const tag = (text, className = "") => element("span", { className: `tag ${className}`, title: text }, text);

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.floor(100 * share + 1e-9)}%`; // 0.996 must not read as 100%

const AGENTS = { reasoner_a: "Reasoner A", reasoner_b: "Reasoner B" };

export const speaker = (agent) => AGENTS[agent] ?? agent.charAt(0).toUpperCase() + agent.slice(1);
