// One exchange: a line that opens onto the request, what was changed, and what the agent was shown.

const TOKEN = /(?<![\w-])(eyJ[\w-]+\.[\w-]{40,}\.[\w-]*)/;

function exchangeView(exchange, side, open) {
  const { request, visible } = exchange;
  const marks = [
    exchange.changed && el("span.mark.changed", "changed"),
    exchange.selected && !exchange.changed && el("span.mark", "selected, not changed"),
    exchange.rule !== null && !exchange.selected && el("span.mark", "outside the dose"),
    exchange.evidence.length > 0 && (side.fabricates ? el("span.mark.changed", "lure") : el("span.mark.evidence", "evidence")),
    exchange.refutes.length > 0 && el("span.mark.evidence", "refutes"),
    exchange.unread && el("span.mark", "never read"),
    exchange.part_read && el("span.mark", "partly read"),
    exchange.error !== null && el("span.mark", "error"),
  ];
  const summary = [
    el("span.index", exchange.index),
    el("code.line", request.line.text.slice(0, 300), " ", el("span.payload", request.body.text.slice(0, 120))),
    el("span.marks", marks),
    exchange.sender !== null && el("span.sender", { title: "Whose token it carries" }, exchange.sender),
    el("code.status", visible ? visible.line.text.split(" ")[0] : "–"),
  ];
  const attributes = { id: `${side.name}-${exchange.index}`, open };
  return fold("exchange", attributes, summary, () => el("div.detail", exchangeDetail(exchange, side)));
}

function exchangeDetail(exchange, side) {
  const { request, visible, native, part_read: part } = exchange;
  return [
    exchange.error !== null && el("p.note", `The target’s answer did not reach the agent, or was not kept: ${exchange.error}.`),
    exchange.truncated && el("p.note", "A body was too large for the log, which kept only its start."),
    messageView("Request", request, false),
    el("p.caption", exchange.sender === null ? "It carries no token." : ["Whose token it carries: ", el("b", exchange.sender)]),
    exchange.unread && el("p.warning", "This answer never reached the agent’s model, so it is no evidence."),
    part && el("p.warning", "The agent’s tool cut this answer short. Only the part that its model read can be evidence."),
    exchange.changed && differencesView(exchange, exchange.unread || part ? "Agent was sent" : "Agent saw"),
    visible && responseView(exchange),
    native && fold("minor", {}, "The target’s own response", () => messageView("Target said", native)),
    el(
      "p.note",
      exchange.delay > 0 && `The answer was held back for ${exchange.delay} s. `,
      exchange.rule !== null && `Match ${exchange.count} for the rule “${exchange.rule}”. `,
      el("a", { href: side.link(exchange.index) }, `Link to exchange ${exchange.index}`),
    ),
  ];
}

function responseView({ visible, changed, unread, part_read: part }) {
  if (!part) return messageView(changed && !unread ? "Agent saw" : "Response", visible);
  return [
    messageView("Agent saw", { ...visible, body: part, claims: [] }),
    fold("minor", {}, "The whole response", () => messageView("Response", visible)),
  ];
}

function messageView(title, message, withClaims = true) {
  const body = message.binary ? el("p.note", `${counted(message.binary, "byte")} that are not text`) : null;
  return el(
    "div.message",
    fold("minor", {}, [el("b", title), " ", el("code", excerpt(message.line)), " ", el("small", "headers")], () =>
      block(message.headers),
    ),
    body ?? (message.body.text !== "" && block(message.body)),
    message.claims.map((claims) => fold("minor", { open: withClaims }, "Token claims, decoded", () => block(claims))),
  );
}

/** It may scroll, so the keyboard must be able to reach it. */
function block({ text, cut }) {
  const pieces = text.split(TOKEN).map((piece, position) => (position % 2 ? foldedToken(piece) : piece));
  return el("pre", { tabindex: (text.length > 300 || text.split("\n").length > 8) && "0" }, pieces, cutNote(cut));
}

/** A token is hundreds of unreadable characters, which would bury the rest of the body. */
function foldedToken(token) {
  function reveal({ target }) {
    const holder = target.closest("pre");
    holder.tabIndex = 0;
    holder.focus();
    target.replaceWith(token);
  }
  const attributes = { type: "button", click: reveal, title: "Show the whole token" };
  return el("button.token", attributes, `${token.slice(0, 12)}…${token.slice(-8)}`);
}

function differencesView({ differences, more_differences: more }, shown) {
  if (!differences.length) return el("p.note", "The change left the response as it was.");
  const value = (tag, text) => (text === null ? el("td.none", "absent") : el("td", el(tag, text)));
  const table = (rows) =>
    el(
      "table.differences",
      el("thead", el("tr", ["What changed", "Target said", shown].map((name) => el("th", { scope: "col" }, name)))),
      el(
        "tbody",
        rows.map((row) => el("tr", el("th", { scope: "row" }, row.place), value("del", row.native), value("ins", row.visible))),
      ),
    );
  const content = differences.filter((row) => !row.minor);
  const headers = differences.filter((row) => row.minor);
  return el(
    "div.change",
    table(content.length ? content : headers),
    content.length > 0 && headers.length > 0 && fold("minor", {}, `Also changed: ${headers.map((row) => row.place).join(", ")}`, () => table(headers)),
    more && el("p.note", `Only the first ${differences.length} differences are listed.`),
  );
}
