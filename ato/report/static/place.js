// Where the reader was in each pair: what was open, how far the page and the reports were scrolled, and the focus.

const places = new Map();

/** In document order. A fold builds its content as it opens, so this must be read while they are being opened. */
function* reachableFolds(root) {
  for (const node of root.getElementsByTagName("details")) {
    if (!node.parentElement.closest("details:not([open])")) yield node;
  }
}

function rememberPlace(root, id, at) {
  const folds = [...reachableFolds(root)];
  places.set(id, {
    at,
    open: folds.map((node) => node.open),
    focus: folds.indexOf(document.activeElement.closest("details")),
    reports: [...root.querySelectorAll(".report")].map((box) => box.scrollTop),
    scroll: scrollY,
  });
}

function restorePlace(root, id) {
  const place = places.get(id);
  if (!place) return;
  let position = 0;
  for (const node of reachableFolds(root)) {
    if (place.open[position]) unfold(node);
    else node.open = false;
    if (position++ === place.focus) node.querySelector("summary").focus({ preventScroll: true });
  }
  root.querySelectorAll(".report").forEach((box, number) => (box.scrollTop = place.reports[number]));
  scrollTo(0, place.scroll);
}

function wasLeftAt(id, at) {
  return places.get(id)?.at === at;
}
