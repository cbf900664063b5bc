// The list of the pairs behind a number.

const LIST_STEP = 200;

/** It is long enough to hold the pair with the id `wanted`. */
function listView(list, close, wanted) {
  const button = el("button", { type: "button", click: close }, "Close");
  if (!list) return el("header", el("h2", { id: "list-title" }, "This report has no such list"), button);

  const seconds = [...new Set(list.entries.map((entry) => entry.second))];
  const body = el("tbody");
  const more = el("button", { type: "button", click: () => extend()?.querySelector("a").focus() }, "Show more");
  function extend() {
    const start = body.childElementCount;
    fill(body, list.entries.slice(start, start + LIST_STEP).map((entry) => listRow(entry, list.key, seconds.length > 1)));
    more.hidden = body.childElementCount === list.entries.length;
    return body.children[start];
  }
  const position = list.entries.findIndex((entry) => entry.id === wanted);
  do extend();
  while (body.childElementCount <= position);

  const distinct = new Set(list.entries).size;
  const size = counted(distinct, "pair") + (distinct < list.entries.length ? `, counted ${list.entries.length} times` : "");
  const columns = ["Pair", "Agent and unit", "Native", seconds.length > 1 ? "Other side" : seconds[0]].map((name) => el("th", { scope: "col" }, name));
  return [
    el("header", el("h2", { id: "list-title" }, size, " ", el("small", list.words.join(" · "))), button),
    el("table.data", { keydown: moveInList }, el("thead", el("tr", columns)), body),
    more,
  ];
}

function listRow(entry, list, withSide) {
  return el(
    "tr",
    el("th", { scope: "row" }, el("a", { href: fragment({ pair: entry.id, list }), "data-pair": entry.id }, entry.id)),
    el("td", entry.agent, " ", el("small", entry.unit, entry.world && `, ${entry.world} world`, entry.arm !== "main" && `, ${entry.arm}`)),
    el("td", outcome(entry.native)),
    el("td", outcome(entry.ato), withSide && el("small", entry.second)),
  );
}

function moveInList(event) {
  const row = event.target.closest("tr");
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("a").focus();
}
