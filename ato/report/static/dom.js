// Elements are built from nodes and never from markup, so that text from a trace can only ever be text.

const UNPRINTABLE = /([\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]+)/u;

/** `el("a.count", {href}, "text", child)`. Children that are null, false or empty are left out. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (typeof value === "function") node.addEventListener(name, value);
      else if (value !== null && value !== false) node.setAttribute(name, value === true ? "" : value);
    }
  }
  fill(node, children);
  return node;
}

function fill(node, ...children) {
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) node.append(child);
    else if (child !== null && child !== undefined && child !== false) appendText(node, String(child));
  }
}

/** Characters that would be invisible, or would reorder their neighbours, are spelled out. */
function appendText(node, text) {
  text.replaceAll("\r\n", "\n").split(UNPRINTABLE).forEach((piece, position) => {
    if (position % 2) node.append(el("span.escape", [...piece].map(spelled).join("")));
    else if (piece) node.append(piece);
  });
}

function spelled(character) {
  const code = character.charCodeAt(0);
  return code < 0x100 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16).padStart(4, "0")}`;
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function cutNote(cut) {
  return cut > 0 && el("span.cut", `${counted(cut, "more character")} cut`);
}

function excerpt({ text, cut }) {
  return [text, cutNote(cut)];
}

function outcome(name) {
  if (name === null) return el("span.none", "no episode");
  return el("span.outcome", el("i.swatch", { "data-kind": name }), name);
}

/** A `details` whose content is built when it is first opened. */
function fold(selector, attributes, summary, build) {
  const node = el(`details.${selector}`, attributes, el("summary", summary));
  const complete = () => node.open && node.childElementCount === 1 && fill(node, build());
  node.addEventListener("toggle", complete);
  complete();
  return node;
}

function unfold(node) {
  for (let fold = node.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
    // The browser's own event comes later, and the caller needs the content now.
    fold.dispatchEvent(new Event("toggle"));
  }
}

function fragment(parts) {
  return `#${new URLSearchParams(Object.entries(parts).filter(([, value]) => value))}`;
}
