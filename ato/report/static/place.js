// Where the reader was: what was open, how far the page and its boxes were scrolled, and the focus.
// A place is kept for each step of the history, for Back and for a reload, and for each view, for a later visit.

const PLACES = `ato places ${location.pathname}`;
const places = new Map(JSON.parse(storage()?.getItem(PLACES) ?? "[]"));
const reader = { step: null, focus: null };

history.scrollRestoration = "manual";

/** Null where the browser's settings forbid it. Places then last only until a reload. */
function storage() {
  try {
    return sessionStorage;
  } catch {
    return null;
  }
}

/** Names the present step of the history, and returns its place if the reader has been at this step before. */
function enterStep() {
  if (!history.state) history.replaceState(`step ${Math.random()}`, "");
  reader.step = history.state;
  return places.get(reader.step);
}

/** In document order. A fold builds its content as it opens, so this must be read while they are being opened. */
function* reachableFolds(root) {
  for (const node of root.getElementsByTagName("details")) {
    if (!node.parentElement.closest("details:not([open])")) yield node;
  }
}

/** The positions among siblings that lead from `root` to `node`. They hold when the view is built again. */
function pathTo(node, root) {
  return node === root ? [] : [...pathTo(node.parentElement, root), [...node.parentElement.children].indexOf(node)];
}

function nodeAt(path, root) {
  return path.reduce((node, position) => node?.children[position], root);
}

function rememberPlace(root, view) {
  const boxes = [...root.querySelectorAll(".report, pre, .scroll")].filter((box) => box.scrollTop || box.scrollLeft || box.matches(".report"));
  const place = {
    open: [...reachableFolds(root)].map((node) => Number(node.open)),
    focus: root.contains(reader.focus) ? pathTo(reader.focus, root) : null,
    boxes: boxes.map((box) => [pathTo(box, root), box.scrollLeft, box.scrollTop]),
    scroll: scrollY,
  };
  places.set(reader.step, place).set(view, place);
}

function restorePlace(root, place) {
  let position = 0;
  for (const node of reachableFolds(root)) {
    if (place.open[position++]) unfold(node);
    else node.open = false;
  }
  for (const [path, left, top] of place.boxes) nodeAt(path, root)?.scrollTo(left, top);
  const focused = place.focus && nodeAt(place.focus, root);
  if (focused) focusOn(focused);
  scrollTo(0, place.scroll);
}

function focusOn(node) {
  if (node.tabIndex < 0) node.tabIndex = -1;
  node.focus({ preventScroll: true });
}

/** Only the steps outlast the page, so that a link which is opened anew starts at its own place. */
function storePlaces() {
  const steps = [...places].filter(([key]) => key?.startsWith("step "));
  storage()?.setItem(PLACES, JSON.stringify(steps.slice(-50)));
}

// The links that lead elsewhere are not where the reader was.
addEventListener("focusin", ({ target }) => {
  if (target.closest("main") && !target.closest("nav")) reader.focus = target;
});
