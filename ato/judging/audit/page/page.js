// The queue, the form and the keys.

// `sheet` is null while a packet loads or saves. `missed` says that a key came then, and was ignored.
const state = { queue: [], at: 0, sheet: null, missed: false, loads: 0 };

function notify(text, isError = false) {
  Object.assign($("notice"), { textContent: text, hidden: !text, className: isError ? "notice error" : "notice" });
}

async function begin(name) {
  const { auditor, expected, auditors, warnings, packets } = await call("queue", name === undefined ? {} : { auditor: name });
  Object.assign($("warnings"), { textContent: warnings.join(" "), hidden: !warnings.length });
  $("earlier").textContent = auditors.length ? `Give an earlier name only to go on as that person: ${auditors.join(", ")}.` : "";
  // A tab that one person left open may be reloaded by the next, for whom the command was started.
  if (auditor === null || (name === undefined && expected && expected !== auditor)) return $("welcome").showModal();
  whoami.set(auditor);
  drafts.resend(packets);
  state.queue = packets;
  $("welcome").close();
  const here = name === undefined ? location.hash.slice(1) : null;
  const places = [(item) => item.pseudonym === here, (item) => item.draft, (item) => !item.done];
  return show(places.map((test) => packets.findIndex(test)).find((at) => at >= 0) ?? 0);
}

function setSheet(sheet) {
  state.sheet = sheet;
  $("sheet").ariaBusy = !sheet;
  $("sheet").inert = !sheet;
}

async function show(at) {
  if (!(at in state.queue)) return;
  const [load, item, before] = [++state.loads, state.queue[at], state.sheet];
  setSheet(null);
  let packet;
  try {
    await writing;
    packet = await call(`packets/${item.pseudonym}`);
  } catch (error) {
    if (load !== state.loads) return;
    if (error.status === 410) return begin();
    setSheet(before);
    return notify(`${error.message}.`, true);
  }
  if (load !== state.loads) return;
  state.at = at;
  history.replaceState(null, "", `#${item.pseudonym}`);
  drawReport(packet.report, new Set(packet.cited));
  const listed = trace.open(`packets/${item.pseudonym}`, packet.findings);
  openForm(item, packet);
  await listed;
}

function openForm(item, { findings, audit, draft, final }) {
  const unsent = drafts.unsent(item.pseudonym);
  const kept = unsent === undefined ? draft : unsent;
  const form = kept ?? audit ?? { answers: {}, noticed: null, comment: "", revision: 0 };
  const cards = findings.map((finding) => findingQuestion(finding, final, choose));
  const noticed = noticedQuestion(final, choose);
  for (const card of cards) card.node.addEventListener("focusin", () => activate(card));
  $("questions").replaceChildren(...cards.map((card) => card.node), noticed.node);
  $("questions").scrollTop = 0;
  $("comment").value = form.comment;
  $("legend").hidden = !final;
  Object.assign(item, { done: !!audit, draft: !!kept });
  setSheet({ item, form, final, cards, noticed, questions: [...cards, noticed], active: null });
  drawForm();
  if (state.missed) {
    explainMissed();
  } else {
    cards[0].node.focus({ preventScroll: true });
    activate(cards[0]);
    const finished = state.queue.every((each) => each.done && !each.draft);
    const late = final ? "You have seen the judges’ labels for this packet. A change is stored, but your earlier answer counts." : "";
    notify(late || (finished ? "Every packet is audited. Run ato report with the same --labels to see the agreement." : ""));
  }
}

// The keys that follow a lost one would each land one finding too early, so they are ignored too.
function explainMissed() {
  notify("A key that came while the packet was loading was ignored. Press j, or click a label, to go on.", true);
}

function drawForm() {
  const { queue, at } = state;
  const { item, form, final, questions } = state.sheet;
  const done = queue.filter((each) => each.done).length;
  const open = queue.filter((each) => each.draft).length;
  for (const question of questions) question.draw(form);
  const said = questions.map((question) => element("li", "", question.chosen(form)?.[1] ?? "not answered"));
  $("answers").replaceChildren(...said);
  $("position").textContent = `Packet ${at + 1} of ${queue.length}`;
  $("pseudonym").textContent = item.pseudonym;
  $("previous").disabled = at === 0;
  $("next").disabled = at === queue.length - 1;
  $("count").textContent = `${whoami.get()}: ${done} of ${queue.length} audited${open ? `, ${open} in draft` : ""}`;
  Object.assign($("progress"), { max: queue.length, value: done });
  $("saved").hidden = !item.done || item.draft;
  $("unsaved").hidden = !item.draft;
  $("discard").hidden = !item.done || !item.draft;
  $("reveal").hidden = !item.done || item.draft || !!final;
  $("save").ariaDisabled = !questions.every((question) => question.chosen(form));
}

function activate(card) {
  if (!state.sheet) return;
  if (state.missed) notify("");
  state.missed = false;
  state.sheet.active = card;
  for (const each of state.sheet.cards) each.node.classList.toggle("active", each === card);
}

function moveTo(question) {
  question.node.focus({ preventScroll: true });
  question.node.scrollIntoView({ block: "nearest" });
}

function step(by) {
  const { cards, active } = state.sheet;
  moveTo(cards[active ? Math.max(0, Math.min(cards.indexOf(active) + by, cards.length - 1)) : 0]);
}

function changed() {
  const { item, form } = state.sheet;
  item.draft = true;
  drafts.keep(item.pseudonym, form);
  drawForm();
}

/** Nothing scrolls unless `byKey`, since the next click would then land on another label. */
function choose(question, key, byKey) {
  const { form, cards, noticed } = state.sheet;
  question.choose(form, key);
  changed();
  const next = question === noticed ? $("save") : (cards[cards.indexOf(question) + 1] ?? question).node;
  next.focus({ preventScroll: true });
  if (byKey) (question === cards.at(-1) ? noticed.node : next).scrollIntoView({ block: "nearest" });
}

async function save() {
  const { sheet, at, queue } = state;
  const open = sheet.questions.find((question) => !question.chosen(sheet.form));
  if (open) {
    moveTo(open);
    return notify("Not saved: every question needs an answer, which may be “cannot tell”.", true);
  }
  const load = ++state.loads;
  setSheet(null);
  try {
    if (sheet.item.draft) await drafts.save(sheet.item.pseudonym, sheet.form);
  } catch (error) {
    const problem = error.status === 409 ? await conflict(sheet) : `${error.message}. Your answers are kept.`;
    if (load === state.loads) setSheet(sheet);
    if (state.sheet) drawForm();
    notify(`Not saved: ${problem}`, true);
    // On the notice Enter does nothing, so that a second Enter does not replace the other tab's answers unread.
    return $(error.status === 409 ? "notice" : "save").focus();
  }
  Object.assign(sheet.item, { done: true, draft: false });
  const left = queue.map((item, index) => index).filter((index) => !queue[index].done || queue[index].draft);
  if (load === state.loads) await show(left.find((index) => index > at) ?? left[0] ?? at);
}

async function conflict({ item, form, questions }) {
  const { audit } = await call(`packets/${item.pseudonym}`);
  const said = questions.map((question) => question.chosen(audit)?.[1] ?? "no answer");
  form.revision = audit.revision;
  item.done = true;
  const comment = audit.comment ? `, with the comment “${audit.comment}”` : "";
  return `${whoami.get()} has saved this packet from another tab, as “${said.join("”, “")}”${comment}. Click “Save and go on” to replace that, or go back to the saved answers.`;
}

async function discard() {
  drafts.keep(state.sheet.item.pseudonym, null);
  await show(state.at);
}

async function reveal() {
  await call(`packets/${state.sheet.item.pseudonym}/reveal`, {}, {});
  await show(state.at);
}

function action(key, target) {
  if (document.querySelector("dialog[open]")) return null;
  if (target.matches("input, textarea")) return key === "Escape" ? () => target.blur() : null;
  if (key === "ArrowLeft") return () => show(state.at - 1);
  if (key === "ArrowRight") return () => show(state.at + 1);
  if (key === "?") return () => $("definitions").showModal();
  const [isLabel, isNoticed] = [LABELS, NOTICED].map((choices) => choices.some(([each]) => each === key));
  if (!state.sheet) return isLabel || isNoticed ? () => (state.missed = true) : null;
  const { active, noticed } = state.sheet;
  if (isLabel || isNoticed) return state.missed ? explainMissed : () => choose(isLabel ? active : noticed, key, true);
  if (key === "Enter") return target.matches("button, summary, #notice") ? null : save;
  return {
    j: () => step(1),
    k: () => step(-1),
    r: () => trace.nextRoute(),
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
// The first click may have put another packet or another button under the pointer.
for (const type of ["mousedown", "click"]) {
  const ignoreRepeat = (event) => {
    if (event.detail < 2 || !event.target.closest("aside button")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  document.addEventListener(type, ignoreRepeat, { capture: true });
}
connection.onReturn = () => {
  if ($("notice").textContent.includes(NOT_RUNNING)) notify("");
  drafts.resend(state.queue);
};
window.addEventListener("unhandledrejection", (event) => notify(`${event.reason.message}.`, true));
$("previous").onclick = () => show(state.at - 1);
$("next").onclick = () => show(state.at + 1);
$("define").onclick = () => $("definitions").showModal();
$("rename").onclick = () => $("welcome").showModal();
$("search").oninput = () => trace.list(trace.route);
$("more").onclick = () => trace.listMore();
$("save").onclick = save;
$("discard").onclick = discard;
$("reveal").onclick = reveal;
$("comment").oninput = () => {
  state.sheet.form.comment = $("comment").value.toWellFormed();
  changed();
};
$("welcome").onclose = () => state.queue.length || $("welcome").showModal();
$("who").onsubmit = (event) => {
  event.preventDefault();
  $("refusal").textContent = "";
  begin($("name").value).catch((error) => ($("refusal").textContent = error.message));
};

begin();
