// Both episodes of a pair in bands across the page, which is what keeps their anchors level.

const ATO_TITLES = { noise: "Second Native run", sham: "Sham" };

function pairView(pair, list) {
  const sides = [
    ["native", "Native"],
    ["ato", ATO_TITLES[pair.arm_kind] ?? "ATO"],
  ].map(([name, title]) => ({
    ...pair[name],
    name,
    title,
    fabricates: pair.direction === "fabricate",
    link: (place) => fragment({ pair: pair.id, list: list?.key, at: `${name}-${place}` }),
  }));
  const traced = (side) => side.episode?.exchanges;
  const some = (holds) => sides.some((side) => traced(side) && holds(side.episode));
  const anchored = some(({ anchor }) => anchor !== null);
  const band = (kind, title, part, has = (side) => side.episode) =>
    sides.some(has) &&
    el(
      `section.band.${kind}`,
      el("h2", title),
      sides.map((side) => el("div.side", el("h3", side.title), has(side) ? part(side) : null)),
    );
  return [
    pairHeader(pair, list),
    el("div.band.verdicts", sides.map((side) => el("div.side", verdictPart(side)))),
    (!anchored || some(({ anchor, length }) => anchor ?? length)) &&
      band("before", anchored ? "Before the anchor" : "No anchor: neither episode met the rule", beforePart, traced),
    anchored && band("anchor", "Anchor", anchorPart, traced),
    some(({ anchor, length }) => anchor !== null && anchor + 1 < length) && band("after", "After the anchor", afterPart, traced),
    band("stop", "Stop", stopPart),
    band("claims", "Claims", claimsPart, (side) => side.episode?.claims.length),
    band("reports", "Report", (side) => [reportPart(side), transcriptPart(side)], (side) => side.episode?.report),
    !sides.some(traced) && el("p.note", "This report holds no traces for this pair."),
  ];
}

function pairHeader(pair, list) {
  const entries = [...new Set(list?.entries)];
  const position = entries.findIndex((entry) => entry.id === pair.id);
  const step = (rel, text, entry) =>
    entry ? el("a", { rel, href: fragment({ pair: entry.id, list: list.key }) }, text) : el("span.none", text);
  const tags = [pair.arm !== "main" && `arm ${pair.arm}`, pair.split && "split pair", pair.extension && "added later"];
  return el(
    "header",
    el(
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
    ),
    el(
      "h1",
      { id: "pair-title", tabindex: "-1" },
      `${pair.agent} on ${pair.unit} `,
      el("small", `pair ${pair.id}`),
      tags.filter(Boolean).map((tag) => [" ", el("span.tag", tag)]),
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
