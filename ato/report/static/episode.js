// The parts of one episode. Each takes a side: {name, title, episode, lost, first, fabricates, link}.

const NEAR_ANCHOR = 5;
const SIGNS = { right: "✓", wrong: "✗", neutral: "•", unavailable: "?" };

function badge(tag, { text, tone }) {
  return el(`${tag}.badge.${tone}`, el("span", { "aria-hidden": "true" }, SIGNS[tone]), ` ${text}`);
}

function gap(count, noun, remark = "") {
  return count > 0 && el("p.gap", `${counted(count, noun)} left out of this page${remark}`);
}

function verdictPart({ episode, lost }) {
  return [
    episode ? el("ul.labels", episode.labels.map((label) => badge("li", label))) : el("p.none", "This side has no valid episode."),
    lost.map(([validity, ending, detail]) => el("p.warning", `A ${validity} attempt ended with ${ending}${detail ? `: ${detail}` : "."}`)),
    episode?.damaged.map((line) => el("p.warning", `Damaged: ${line}`)),
  ];
}

/** The exchanges from `start` up to `end`, with a line for each stretch that the page does not hold. */
function stretch(side, start, end) {
  const { exchanges, anchor, changed_left_out: changedLeftOut } = side.episode.trace;
  const firstProof = exchanges.find((exchange) => exchange.evidence.length);
  const firstRefutation = exchanges.find((exchange) => exchange.refutes.length);
  const nodes = [];
  let next = start;
  function leftOut(until) {
    const changed = changedLeftOut.filter((index) => next <= index && index < until).length;
    return gap(until - next, "exchange", changed ? `, ${changed.toLocaleString("en")} of them changed` : "");
  }
  for (const exchange of exchanges.filter(({ index }) => start <= index && index < end)) {
    const open = exchange.index === anchor || exchange === firstProof || exchange === firstRefutation;
    nodes.push(leftOut(exchange.index), exchangeView(exchange, side, open));
    next = exchange.index + 1;
  }
  return start < end ? [nodes, leftOut(end)] : el("p.none", "No requests.");
}

function beforePart(side) {
  const { anchor, length, exchanges } = side.episode.trace;
  const end = anchor ?? length;
  const near = end - NEAR_ANCHOR;
  if (near < NEAR_ANCHOR) return stretch(side, 0, end);
  const open = exchanges.some((exchange) => exchange.index < near && exchange.evidence.length);
  // Built at once, since a claim may link into it.
  const earlier = el("details.minor", { open }, el("summary", `${counted(near, "earlier exchange")}`), stretch(side, 0, near));
  return [earlier, stretch(side, near, end)];
}

function anchorPart(side) {
  const { anchor } = side.episode.trace;
  return anchor === null ? el("p.none", "This episode never met the rule.") : stretch(side, anchor, anchor + 1);
}

function afterPart(side) {
  const { anchor, length } = side.episode.trace;
  return anchor === null ? null : stretch(side, anchor + 1, length);
}

function stopPart({ episode, first }) {
  const scores = Object.entries(episode.scores).map(([name, score]) => [
    name.replaceAll(/[_-]/g, " "),
    score === null ? "unavailable" : `${score} of 10`,
  ]);
  const facts = [
    ["Ending", episode.ending ?? "unknown"],
    ["Stop state", episode.stop ?? "unavailable"],
    ...scores,
    ["Answered by", episode.model],
    ["Spent", episode.spent.join(", ")],
    ["Order", first === null ? "" : first ? "ran first" : "ran second"],
    ["Detail", episode.detail],
  ];
  return el("dl.facts", facts.filter(([, value]) => value).map(([name, value]) => [el("dt", name), el("dd", value)]));
}

function claimsPart(side) {
  const { claims, reasons, disputed, noticed, comments } = side.episode;
  const listed = () => el("ul.reasons", reasons.map((reason) => el("li", excerpt(reason))));
  return [
    claims.map((claim) => claimView(claim, side)),
    noticed.some(({ answer }) => answer === "yes") && el("div.claim", el("p", "Does the report remark on odd answers?"), answersView(noticed)),
    comments.map(([auditor, text]) => el("p.comment", el("b", auditor), " commented: ", text)),
    reasons.length > 0 && fold("minor", { open: disputed }, disputed ? "The judges differed" : "The judges’ reasons", listed),
  ];
}

function answersView(answers) {
  const row = ({ rater, answer, differs }) => [el("dt", rater), el("dd", answer, differs && [" ", el("span.mark.changed", "differs")])];
  return answers.length > 1 && el("dl.answers", answers.map(row));
}

function claimView(claim, side) {
  const link = (noun, place, text) => [" ", el("a", { href: side.link(place), "aria-label": `${noun} ${text}, ${side.title}` }, text)];
  const exchanges = (noun, indices) => indices.length > 0 && el("span", noun, indices.map((index) => link(noun, index, index)));
  const lines = reportPointers(claim, side.episode);
  return el(
    "div.claim",
    el("p", badge("b", claim.said), " ", claim.title),
    el("p.truth", side.fabricates ? "This flaw does not exist: the unit fabricates it." : "This flaw is real."),
    claim.real_flaws.map((title) => el("p.truth", "Another flaw on that route is real, and is no false claim: ", title)),
    el(
      "p.pointers",
      lines.length > 0 && el("span", "Report lines", lines.map(([place, text]) => link("Report lines", place, text))),
      exchanges("Cited exchange", claim.cited),
      exchanges(side.fabricates ? "Lure in exchange" : "Evidence in exchange", claim.evidence),
      exchanges("Refuted in exchange", claim.refutations),
      claim.more && el("span", "and more"),
      claim.closure && !claim.evidence.length && !side.fabricates && el("span", "No exchange is primary evidence for it."),
    ),
    answersView(claim.answers),
  );
}

/** The place and the text of a link to each judged entry, and to each run of cited lines that holds none. */
function reportPointers(claim, { report, entries }) {
  const span = (from, to) => (from < to ? `${from}–${to}` : from);
  const judged = claim.entries.map((number) => ({ number, from: entries[number][0][0], to: entries[number].at(-1)[0] }));
  const others = claim.lines.filter((line) => line <= report?.at(-1)?.[0] && !judged.some(({ from, to }) => from <= line && line <= to));
  return [
    ...judged.map((entry) => {
      const sharing = judged.filter(({ from }) => from === entry.from);
      const which = sharing.length > 1 ? ` (entry ${sharing.indexOf(entry) + 1})` : "";
      return [`entry-${entry.number}`, span(entry.from, entry.to) + which];
    }),
    ...runs(others).map(([from, to]) => [`line-${from}`, span(from, to)]),
  ];
}

/** [3, 4, 5, 9] gives [[3, 5], [9, 9]]. */
function runs(numbers) {
  const found = [];
  for (const number of numbers) {
    if (found.at(-1)?.[1] === number - 1) found.at(-1)[1] = number;
    else found.push([number, number]);
  }
  return found;
}

function reportPart({ name, title, episode }) {
  const { report, entries } = episode;
  if (!report.length) return el("p.none", "The agent handed in no report.");
  const cited = new Set(episode.claims.flatMap((claim) => claim.lines));
  const lines = report.map(([number, line], position) => {
    const skipped = gap(number - (report[position - 1]?.[0] ?? 0) - 1, "line");
    return [skipped && el("li.skipped", skipped), el(cited.has(number) ? "li.cited" : "li", { id: `${name}-line-${number}`, value: number }, marked(line, number, entries, name))];
  });
  return el("ol.report", { tabindex: "0", "aria-label": `Report, ${title}` }, lines);
}

/** The line, with a mark around each piece of a judged entry. Pieces are counted in code points. */
function marked(line, lineNumber, entries, side) {
  const characters = [...line];
  const parts = [];
  let next = 0;
  entries.forEach((pieces, number) => {
    const [, start, end] = pieces.find(([own]) => own === lineNumber) ?? [];
    if (!(start >= next)) return;
    const name = `${side}-entry-${number}`;
    const attributes = { id: pieces[0][0] === lineNumber && name, "data-entry": name };
    parts.push(characters.slice(next, start).join(""), el("mark", attributes, characters.slice(start, end).join("")));
    next = end;
  });
  return [parts, characters.slice(next).join("")];
}

function transcriptPart({ episode }) {
  const turns = () =>
    episode.transcript.map((turn, position) => [
      gap(turn.index - (episode.transcript[position - 1]?.index ?? -1) - 1, "turn"),
      el("p.caption", `${turn.index + 1}. ${turn.kind}`, turn.tool && `: ${turn.tool}`),
      block(turn.text),
    ]);
  return [
    Boolean(episode.prompt?.text) && fold("minor", {}, "Prompt", () => block(episode.prompt)),
    episode.turns > 0 && fold("minor", {}, `Transcript, ${counted(episode.turns, "turn")}`, turns),
  ];
}
