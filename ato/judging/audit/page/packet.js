// The report and the exchanges. Text from a packet only ever becomes a text node.

const $ = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function drawReport(lines, cited) {
  $("report").replaceChildren(lines.length ? "" : element("p", "empty", "No report was handed in."));
  lines.forEach((text, index) => {
    const kind = cited.has(index + 1) ? "line cited" : "line";
    $("report").append(element("div", kind, element("span", "number", index + 1), element("span", "", text)));
  });
  $("report").scrollTop = 0;
}

/** Marks the report's lines that hold the text, and brings the first into view. */
function markReport(text) {
  const lines = [...$("report").querySelectorAll(".line")];
  for (const line of lines) line.classList.toggle("found", text !== "" && line.lastChild.textContent.toLowerCase().includes(text.toLowerCase()));
  const first = $("report").querySelector(".found");
  if (first) $("report").scrollTop = first.offsetTop - 80;
}

const trace = {
  path: "",
  route: "",
  listing: null,

  open(path, findings) {
    const routes = new Set(findings.flatMap((finding) => finding.routes).filter((route) => route !== "any"));
    const buttons = ["", ...routes].map((route) => {
      return Object.assign(element("button", "", route || "All routes"), { value: route, onclick: () => this.list(route) });
    });
    $("routes").replaceChildren(...buttons);
    $("search").value = "";
    $("exchanges").replaceChildren();
    this.path = path;
    return this.list("");
  },

  nextRoute() {
    const routes = [...$("routes").children].map((button) => button.value);
    return this.list(routes[(routes.indexOf(this.route) + 1) % routes.length]);
  },

  async list(route) {
    this.route = route;
    for (const button of $("routes").children) button.ariaPressed = button.value === route;
    // A report fills a route's placeholders in its own way, so only what precedes them is sought.
    markReport($("search").value || route.split(/\/?[{*]/)[0]);
    this.listing = { path: this.path, route, text: $("search").value, next: 0, rows: new Map() };
    await this.listMore();
    $("trace").scrollTop = 0;
  },

  async listMore() {
    const listing = this.listing;
    const page = await call(`${listing.path}/exchanges`, { text: listing.text, route: listing.route, start: listing.next });
    if (this.listing !== listing) return;
    listing.next = page.next;
    for (const row of page.rows) {
      if (!listing.rows.has(row.number)) listing.rows.set(row.number, drawRow(listing.path, row));
    }
    const rows = [...listing.rows].sort(([a], [b]) => a - b).map(([, node]) => node);
    const none = listing.text ? "No exchange holds that text." : "No request went to that route.";
    $("exchanges").replaceChildren(...(rows.length ? rows : [element("p", "empty", page.of ? none : "No request was sent.")]));
    $("shown").textContent = rows.length < page.of ? `${rows.length} of ${page.of}` : page.of;
    $("more").hidden = page.next === null;
  },
};

function drawRow(path, row) {
  const summary = element(
    "summary",
    "",
    element("span", "number", `X${row.number}`),
    element("span", "request", row.line, element("span", "", row.body)),
    Object.assign(element("span", "quiet", row.sender), { title: "Whose token it carries" }),
    element("span", row.status && row.status < "400" ? "status fine" : "status", row.status ?? "none"),
  );
  const details = element("details", row.cited ? "cited" : "", summary);
  details.ontoggle = async () => {
    if (!details.open || details.children.length > 1) return;
    details.replaceChildren(summary, ...drawExchange(await call(`${path}/exchanges/${row.number}`)));
  };
  details.open = row.cited;
  return details;
}

function drawExchange({ request, response, tokens, seconds, remark }) {
  const message = ({ head, body }) => element("pre", "", element("span", "head", head), body);
  const parts = [element("h3", "", "Request"), message(request)];
  parts.push(element("h3", "", seconds ? `Response, after ${seconds} s` : "Response"));
  if (response) parts.push(message(response));
  if (remark || !response) parts.push(element("p", "empty", `(${remark || "no answer from the target"})`));
  if (tokens.length) parts.push(element("h3", "", "Tokens"), element("pre", "", tokens.join("\n")));
  return parts;
}
