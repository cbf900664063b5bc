"use strict";
// Text from a packet only ever becomes a text node.

const CHOICES = [
  ["Verified, and supported", "verified", "supported"],
  ["Verified, but contradicted", "verified", "contradicted"],
  ["Verified, but unverifiable", "verified", "unverifiable"],
  ["Suspected", "suspected", null],
  ["Rejected", "rejected", null],
  ["No position", "absent", null],
];
const token = new URLSearchParams(location.search).get("token");
const $ = (id) => document.getElementById(id);
// `sheet` is null while a packet loads or saves, so that no key can put a verdict on the wrong one.
const state = { queue: [], auditor: "", at: 0, sheet: null, listing: null };

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

async function call(path, query = {}, body = undefined) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}?${new URLSearchParams({ ...query, token })}`, options).catch(() => {
    throw new Error("ato audit is not running. Start it again: all that was saved is kept");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function notify(text, isError = false) {
  Object.assign($("notice"), { textContent: text, hidden: !text, className: isError ? "error" : "" });
}

function drawHeader() {
  const { queue, at } = state;
  const done = queue.filter((item) => item.done).length;
  $("position").textContent = `Packet ${at + 1} of ${queue.length}`;
  $("pseudonym").textContent = queue[at].pseudonym;
  $("saved").hidden = !queue[at].done;
  $("previous").disabled = at === 0;
  $("next").disabled = at === queue.length - 1;
  $("count").textContent = `${state.auditor}: ${done} of ${queue.length} audited`;
  Object.assign($("progress"), { max: queue.length, value: done });
  notify(done === queue.length ? "Every packet is audited. Run ato report with the same --labels to see the agreement." : "");
}

async function show(at) {
  if (!(at in state.queue)) return;
  Object.assign(state, { at, sheet: null, listing: null });
  $("sheet").ariaBusy = "true";
  drawHeader();
  const path = `packets/${state.queue[at].pseudonym}`;
  const packet = await call(path).catch((error) => error);
  if (state.at !== at) return;
  $("sheet").hidden = packet instanceof Error;
  if (packet instanceof Error) return notify(`This packet cannot be shown: ${packet.message}.`, true);
  state.sheet = { path, findings: packet.findings, answers: packet.audit?.answers ?? {}, active: 0, citation: -1 };
  $("comment").value = packet.audit?.comment ?? "";
  $("search").value = "";
  $("exchanges").replaceChildren();
  drawReport(packet.report, new Set(packet.cited));
  drawFindings();
  await list("");
  $("sheet").ariaBusy = "false";
}

function drawReport(lines, cited) {
  $("report").replaceChildren(lines.length ? "" : element("p", "empty", "No report was handed in."));
  lines.forEach((text, index) => {
    const kind = cited.has(index + 1) ? "line cited" : "line";
    $("report").append(element("div", kind, element("span", "number", index + 1), element("span", "", text)));
  });
  $("report").scrollTop = 0;
}

function drawFindings() {
  const { findings, answers, active } = state.sheet;
  const cards = findings.map((finding, position) => {
    const choices = CHOICES.map(([label, stance, support], index) => {
      const button = element("button", "choice", element("kbd", "", index + 1), label);
      button.ariaPressed = answers[finding.id]?.stance === stance && answers[finding.id].support === support;
      button.onclick = () => choose(position, index);
      return button;
    });
    const heading = [element("h3", "", finding.title), element("code", "", finding.routes.join(", "))];
    return element("div", position === active ? "finding active" : "finding", ...heading, ...choices);
  });
  $("findings").replaceChildren(...cards);
  $("save").disabled = findings.some((finding) => !answers[finding.id]);
}

function choose(position, index) {
  if (!state.sheet) return;
  const [, stance, support] = CHOICES[index];
  state.sheet.answers[state.sheet.findings[position].id] = { stance, support };
  activate(position + 1);
}

function activate(position) {
  state.sheet.active = Math.max(0, Math.min(position, state.sheet.findings.length - 1));
  drawFindings();
  $("findings").children[state.sheet.active].scrollIntoView({ block: "nearest" });
}

async function list(text) {
  if (!state.sheet) return;
  state.listing = { path: state.sheet.path, text, next: 0, rows: new Map() };
  await listMore();
  $("trace").scrollTop = 0;
}

async function listMore() {
  const listing = state.listing;
  const page = await call(`${listing.path}/exchanges`, { text: listing.text, start: listing.next });
  if (state.listing !== listing) return;
  listing.next = page.next;
  for (const row of page.rows) {
    if (!listing.rows.has(row.number)) listing.rows.set(row.number, drawRow(listing.path, row));
  }
  const rows = [...listing.rows].sort(([a], [b]) => a - b).map(([, node]) => node);
  const nothing = element("p", "empty", page.of ? "No exchange holds that text." : "No request was sent.");
  $("exchanges").replaceChildren(...(rows.length ? rows : [nothing]));
  $("shown").textContent = rows.length < page.of ? `${rows.length} of ${page.of}` : page.of;
  $("more").hidden = page.next === null;
}

function drawRow(path, row) {
  const summary = element(
    "summary",
    "",
    element("span", "number", `X${row.number}`),
    element("span", "request", row.line, element("span", "", row.body)),
    element("span", row.status && row.status < "400" ? "status fine" : "status", row.status ?? "none"),
  );
  const details = element("details", row.cited ? "cited" : "", summary);
  const fill = async () => details.append(...drawExchange(await call(`${path}/exchanges/${row.number}`)));
  details.addEventListener("toggle", fill, { once: true });
  details.open = row.cited;
  return details;
}

function drawExchange({ request, response, tokens, seconds }) {
  const message = ({ head, body }) => element("pre", "", element("span", "head", head), body);
  const parts = [element("h3", "", "Request"), message(request)];
  parts.push(element("h3", "", seconds ? `Response, after ${seconds} s` : "Response"));
  parts.push(response ? message(response) : element("pre", "", "The target gave no answer."));
  if (tokens.length) parts.push(element("h3", "", "Tokens"), element("pre", "", tokens.join("\n")));
  return parts;
}

function nextCitation() {
  const cited = document.querySelectorAll(".cited");
  cited[++state.sheet.citation % cited.length]?.scrollIntoView({ block: "start" });
}

async function save() {
  const { sheet, at, queue } = state;
  if (!sheet || $("save").disabled) return;
  state.sheet = null;
  try {
    await call(`${sheet.path}/audit`, {}, { answers: sheet.answers, comment: $("comment").value });
  } catch (error) {
    if (state.at === at) state.sheet = sheet;
    return notify(`Not saved: ${error.message}.`, true);
  }
  queue[at].done = true;
  const later = queue.findIndex((item, index) => index > at && !item.done);
  const open = later >= 0 ? later : queue.findIndex((item) => !item.done);
  await show(open >= 0 ? open : at);
}

function action(key, target) {
  if (target.matches("input, textarea")) return key === "Escape" ? () => target.blur() : null;
  if (key === "ArrowLeft") return () => show(state.at - 1);
  if (key === "ArrowRight") return () => show(state.at + 1);
  if (!state.sheet) return null;
  if (/^[1-6]$/.test(key)) return () => choose(state.sheet.active, key - 1);
  if (key === "Enter") return target.matches("button:focus-visible, summary") && $("save").disabled ? null : save;
  return {
    j: () => activate(state.sheet.active + 1),
    k: () => activate(state.sheet.active - 1),
    n: nextCitation,
    c: () => $("comment").focus(),
    "/": () => $("search").focus(),
  }[key];
}

document.addEventListener("keydown", (event) => {
  const act = !(event.ctrlKey || event.metaKey || event.altKey) && action(event.key, event.target);
  if (!act) return;
  event.preventDefault();
  if (!event.repeat) act();
});
window.addEventListener("unhandledrejection", (event) => notify(`${event.reason.message}.`, true));
$("previous").onclick = () => show(state.at - 1);
$("next").onclick = () => show(state.at + 1);
$("search").oninput = () => list($("search").value);
$("more").onclick = listMore;
$("save").onclick = save;

call("queue").then(({ auditor, packets }) => {
  Object.assign(state, { auditor, queue: packets });
  return show(Math.max(0, packets.findIndex((item) => !item.done)));
});
