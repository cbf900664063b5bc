// The URL's fragment decides what is shown: #list=KEY, #pair=ID&list=KEY&at=ato-3, or a section's id.

const overview = document.getElementById("overview");
const pairPage = document.getElementById("pair");
const drawer = document.getElementById("list");
const pageTitle = document.title;
const visit = { serial: 0, pair: null, list: null, opener: null };
const pinned = new ResizeObserver(makeRoomForHeader);

async function route() {
  const serial = ++visit.serial;
  const wanted = new URLSearchParams(location.hash.slice(1));
  const list = wanted.has("list") ? await loadList(wanted.get("list")) : null;
  const pair = wanted.has("pair") ? await loadPair(wanted.get("pair")).catch((error) => error) : null;
  // A later click has overtaken this one while it was unpacking.
  if (serial !== visit.serial) return;
  const earlier = enterStep();
  if (pair) showPair(pair, list, wanted.get("at"), earlier);
  else showOverview(wanted.has("list"), list, earlier);
}

/** `earlier` is the place at which the reader left this step of the history, if they come back to it. */
function showPair(pair, list, at, earlier) {
  drawer.close();
  overview.hidden = true;
  pairPage.hidden = false;
  const arriving = pair instanceof Error || visit.pair?.id !== pair.id || visit.list !== list?.key;
  Object.assign(visit, { pair, list: list?.key });
  if (arriving) {
    pairPage.replaceChildren();
    fill(pairPage, pair instanceof Error ? problemView(pair, list) : pairView(pair, list));
    document.title = pair.id ? `${pair.id} · ${pageTitle}` : pageTitle;
    pinned.disconnect();
    pinned.observe(pairPage.querySelector("header"));
    makeRoomForHeader();
    scrollTo(0, 0);
    pairPage.querySelector("h1").focus({ preventScroll: true });
    for (const box of pairPage.querySelectorAll(".report")) scrollReport(box.querySelector("mark") ?? box.querySelector(".cited"));
  }
  const place = earlier ?? (arriving && places.get(`pair ${pair.id}`));
  if (place) restorePlace(pairPage, place);
  const target = at && document.getElementById(at);
  markTarget(pairPage.contains(target) ? target : null);
  if (pairPage.contains(target) && !earlier) goTo(target);
}

/** An entry of a report has one piece on each of its lines. */
function markTarget(target) {
  for (const node of pairPage.querySelectorAll(".target")) node.classList.remove("target");
  if (!target || target.matches("h2")) return;
  const pieces = target.dataset.entry ? pairPage.querySelectorAll(`[data-entry="${target.dataset.entry}"]`) : [target];
  for (const node of pieces) node.classList.add("target");
}

function goTo(target) {
  unfold(target);
  const handle = target.querySelector("summary") ?? target;
  focusOn(handle);
  const shown = scrollReport(target) ?? handle;
  shown.scrollIntoView({ block: target.matches("h2") || shown.offsetHeight > innerHeight / 3 ? "start" : "center" });
}

/** If the node is in a report's box, brings its start to the top of that box, and returns the box. */
function scrollReport(node) {
  const box = node?.closest(".report");
  box?.scrollTo(0, node.offsetTop - 40);
  return box;
}

function makeRoomForHeader() {
  const height = pairPage.querySelector("header")?.offsetHeight ?? 0;
  document.documentElement.style.setProperty("--pinned", `${height}px`);
}

/** Called before the browser scrolls to where it thinks the next address belongs. */
function leave() {
  if (visit.pair) rememberPlace(pairPage, `pair ${visit.pair.id}`);
  else rememberPlace(overview, "overview");
}

function showOverview(withList, list, earlier) {
  const left = visit.pair;
  const wasOpen = drawer.open;
  visit.pair = null;
  pairPage.hidden = true;
  pairPage.replaceChildren();
  overview.hidden = false;
  document.title = pageTitle;
  if (!withList) drawer.close();
  const place = earlier ?? (left && places.get("overview"));
  if (place) restorePlace(overview, place);
  if (withList) return showList(list, left);
  if (earlier) return;
  const section = document.getElementById(location.hash.slice(1));
  if (wasOpen) visit.opener?.focus();
  else if (section) {
    unfold(section);
    focusOn(section.querySelector("h1, h2, h3, summary") ?? section);
    section.scrollIntoView();
  }
}

function showList(list, left) {
  if (list && visit.opener?.getAttribute("href") !== location.hash) {
    visit.opener = overview.querySelector(`a[href="#list=${list.key}"]`);
    if (visit.opener) unfold(visit.opener);
    visit.opener?.scrollIntoView({ block: "center" });
  }
  drawer.replaceChildren();
  fill(drawer, listView(list, closeList, left?.id));
  if (!drawer.open) drawer.showModal();
  const links = [...drawer.querySelectorAll("[data-pair]")];
  (links.find((link) => link.dataset.pair === left?.id) ?? links[0])?.focus();
}

function closeList() {
  leave();
  // Setting the fragment to nothing would scroll to the top.
  history.pushState(null, "", location.href.split("#")[0]);
  route();
}

overview.addEventListener("click", (event) => {
  visit.opener = event.target.closest("a.count") ?? visit.opener;
});
drawer.addEventListener("cancel", closeList);
drawer.addEventListener("click", (event) => {
  if (event.target === drawer && event.offsetX < 0) closeList();
});
pairPage.addEventListener("click", (event) => {
  // A link to the place that the URL already names fires no event of its own.
  if (event.target.closest("a")?.hash !== location.hash) return;
  event.preventDefault();
  places.delete(reader.step);
  route();
});
addEventListener("keydown", (event) => {
  if (pairPage.hidden || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  // In a box that scrolls, the arrow keys belong to the box.
  const steps = event.target.closest("pre, .report") ? {} : { ArrowLeft: "[rel=prev]", ArrowRight: "[rel=next]" };
  const jump = Object.hasOwn(JUMPS, event.key) && `[aria-keyshortcuts=${event.key}]`;
  const selector = jump || { Escape: "#back", ...steps }[event.key];
  if (!selector) return;
  event.preventDefault();
  pairPage.querySelector(selector)?.click();
});
addEventListener("popstate", leave);
addEventListener("hashchange", route);
addEventListener("pagehide", () => {
  leave();
  storePlaces();
});

// A table that overflows must be reachable by keyboard; one that fits should not be a stop.
const overflowing = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
    else target.removeAttribute("tabindex");
  }
});
for (const scroller of document.querySelectorAll(".scroll")) overflowing.observe(scroller);

let unfoldedForPrint = [];
addEventListener("beforeprint", () => {
  unfoldedForPrint = [...overview.querySelectorAll("details:not([open])")];
  for (const details of unfoldedForPrint) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of unfoldedForPrint) details.open = false;
});

// Until the page has loaded, the browser's own jump to the fragment would take the focus away again.
addEventListener("pageshow", route);
