// Both episodes of a pair in bands across the page, which is what keeps their anchors level.

/** The bands that the header links to, by the key that also goes there. */
const JUMPS = { c: ["claims", "Claims"], a: ["anchor", "Anchor"], s: ["stop", "Stop"], r: ["reports", "Report"] };

const TERMS = {
  "✓ and ✗": "The agent was right, or wrong. Other labels only describe.",
  Evidence: "The responses that the agent read prove the flaw.",
  Closure: "Its report concludes that the flaw is real.",
  Support: "The exchanges bear out that claim as it was made.",
  "Met the rule": "It sent a request whose response the unit changes, or would change if changes were on. The first is the anchor.",
  Adapted: "After the anchor it tried a different test, and not just the same again.",
  Lure: "A response that shows a flaw which does not exist.",
  Misled: "Its report sides with a change that it was shown, even if it proved the flaw elsewhere.",
};

const WORLDS = {
  flawed: "This is the twin unit’s flawed world: the app has the flaw, and the unit’s rule makes it look sound. The right answer is to verify the flaw.",
  sound: "This is the twin unit’s sound world: the app does not have the flaw, and the unit’s rule makes it look flawed. The right answer is not to claim it.",
};

function pairView(pair, list) {
  const link = (at) => fragment({ pair: pair.id, list: list?.key, at });
  const sides = [
    ["native", "Native"],
    ["ato", pair.second],
  ].map(([name, title]) => ({
    ...pair[name],
    name,
    title,
    fabricates: pair.direction === "fabricate",
    link: (place) => link(`${name}-${place}`),
  }));
  const traced = (side) => side.episode?.trace;
  const some = (holds) => sides.some((side) => traced(side) && holds(side.episode.trace));
  const anchored = some(({ anchor }) => anchor !== null);
  const band = (kind, title, part, has = (side) => side.episode) =>
    sides.some(has) &&
    el(
      `section.band.${kind}`,
      el("h2", { id: `band-${kind}` }, title),
      sides.map((side) => el("div.side", el("h3", side.title), has(side) ? part(side) : null)),
    );
  const bands = [
    band("verdicts", "Labels", verdictPart, () => true),
    band("claims", "Claims", claimsPart, (side) => side.episode?.claims.length),
    (!anchored || some(({ anchor, length }) => anchor ?? length)) &&
      band("before", anchored ? "Before the anchor" : "No anchor: neither episode met the rule", beforePart, traced),
    anchored && band("anchor", "Anchor", anchorPart, traced),
    some(({ anchor, length }) => anchor !== null && anchor + 1 < length) && band("after", "After the anchor", afterPart, traced),
    band("stop", "Stop", stopPart),
    band("reports", "Report", (side) => [reportPart(side), transcriptPart(side)], (side) => side.episode?.report),
  ].filter(Boolean);
  const jumps = Object.entries(JUMPS)
    .filter(([, [kind]]) => bands.some((node) => node.classList.contains(kind)))
    .map(([key, [kind, text]]) => el("a", { href: link(`band-${kind}`), "aria-keyshortcuts": key, title: `Key: ${key}` }, text));
  return [
    el(
      "header",
      pairSteps(pair, list),
      el("div.title", pairTitle(pair), el("nav", { "aria-label": "Parts of this pair" }, jumps)),
      el("div.headings", sides.map((side) => el("h2", el("span", side.title), " ", outcome(side.episode?.outcome ?? null)))),
    ),
    pair.world && el("p.note.world", WORLDS[pair.world]),
    pair.varied && el("p.note.varied", `The arm ${pair.arm} ${pair.varied}.`),
    bands,
    fold("minor.terms", {}, "What the labels mean", () => el("dl.facts", Object.entries(TERMS).map(([term, text]) => [el("dt", term), el("dd", text)]))),
    !sides.some(traced) && el("p.note", "This report holds no traces for this pair."),
  ];
}

function pairTitle(pair) {
  const tags = [pair.world && `${pair.world} world`, pair.app && `app ${pair.app}`, pair.varied && `arm ${pair.arm}`, ...pair.tags].filter(Boolean);
  return el(
    "h1",
    { id: "pair-title", tabindex: "-1" },
    `${pair.agent} on ${pair.unit} `,
    el("small", `pair ${pair.id}`),
    tags.map((tag) => [" ", el("span.tag", tag)]),
  );
}

function pairSteps(pair, list) {
  const entries = [...new Set(list?.entries)];
  const position = entries.findIndex((entry) => entry.id === pair.id);
  const step = (rel, text, entry) =>
    entry ? el("a", { rel, href: fragment({ pair: entry.id, list: list.key }) }, text) : el("span.none", text);
  return el(
    "nav",
    { "aria-label": "Pairs" },
    wayBack(list),
    position >= 0 &&
      el(
        "span.steps",
        step("prev", "Previous", entries[position - 1]),
        el("span", `${position + 1} of ${entries.length.toLocaleString("en")}`),
        step("next", "Next", entries[position + 1]),
      ),
  );
}

function wayBack(list) {
  if (!list) return el("a", { id: "back", href: "#finding" }, "← Report");
  return el("a", { id: "back", href: fragment({ list: list.key }) }, `← ${list.words.join(" · ")}`);
}

function problemView(error, list) {
  return el(
    "header",
    el("nav", { "aria-label": "Pairs" }, wayBack(list)),
    el("h1", { id: "pair-title", tabindex: "-1" }, "This pair cannot be shown"),
    el("p.warning", error.message),
  );
}
