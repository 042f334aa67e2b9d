// The news, the known bugs, the bug table and the heat map.

const NEWS_ROWS = 6, TABLE_ROWS = 15, MAPPED_BUGS = 200;
const CHANGES = ["regressed", "new", "fixed"];

const tag = (text, kind = text) => html("span", { class: `tag ${kind}` }, text);
const command = (words) => html("code", {}, `warpdiff ${words}${about.dbOption}`);
const bugLink = (bug) =>
  html("a", { href: `#B${bug.id}`, title: bug.title, onclick: () => reveal(bug) }, `B${bug.id}`);

function describeLatest() {
  if (!latest.length) return ["No campaign has run yet. Start one with ", command("fuzz"), "."];
  return [
    latest.length > 1 ? `${latest.length} shards` : `Campaign ${latest[0].id}`,
    minute(latest[0].started),
    `${count(sum(latest, "kernels"), "kernel")} in ${duration(Math.max(...latest.map((c) => c.seconds)))}`,
    ...distinct(latest.map((c) => c.device === "cpu" ? c.deviceName : `${c.deviceName} (${c.arch})`)),
    ...(latest.every((c) => c.finished) ? [] : ["still running, or stopped early"]),
  ].join(" · ");
}

function drawNotices() {
  const { queued, suspect } = data.open;
  const notices = [
    latest.some((c) => c.device === "cpu") && "Kernels ran on the CPU, so no GPU code was checked.",
    latest.some((c) => c.device === "ptx") && "Kernels ran on the PTX interpreter, so ptxas was not tested for wrong code.",
    queued && [`Not triaged yet: ${count(queued.count, "divergence")}. Run `, command("reduce"), "."],
    suspect && [`In ${count(suspect.count, "divergence")} no build gives the kernel's answer. `,
      "Suspect warpdiff itself, not a compiler: ", command(`show D${suspect.first}`)],
  ];
  put("#notices", notices.map((words) => words && html("p", { class: "notice" }, words)));
}

function drawChanges(changed, limit) {
  const rows = changed.slice(0, limit).map((bug) =>
    html("li", {}, tag(bug.change.name), bugLink(bug), html("span", { class: "title" }, bug.title, bug.known && [" ", tag(nameOf(bug), "name")]),
      html("span", { class: "quiet" }, bug.change.note)));
  const more = html("button", { class: "more", onclick: () => drawChanges(changed, Infinity) },
    `Show all ${number(changed.length)}`);
  put("#changes", rows, changed.length > limit && html("li", {}, more));
}

const nameOf = ({ known }) => known.likeness === "same" ? known.name : `looks like ${known.name}`;

// One row for each known bug, which may have shown in several groups.
function drawKnown(hit, limit) {
  const rows = distinct(hit.map((bug) => bug.known.name))
    .map((name) => hit.filter((bug) => bug.known.name === name))
    .map((groups) => ({ groups, hits: sum(groups.flatMap((bug) => bug.latestHits), "hits") }))
    .sort((a, b) => b.hits - a.hits);
  const items = rows.slice(0, limit).map(({ groups, hits }) => {
    const best = groups.find((bug) => bug.known.likeness === "same") ?? groups[0];
    return html("li", {}, html("b", {}, nameOf(best)), html("span", {}, groups.map((bug) => [bugLink(bug), " "])),
      html("span", {}, best.known.fix), html("span", { class: "quiet" }, count(hits, "hit")));
  });
  const more = html("button", { class: "more", onclick: () => drawKnown(hit, Infinity) }, `Show all ${number(rows.length)}`);
  put("#catalogued", items, rows.length > limit && html("li", {}, more));
  document.getElementById("known").hidden = !rows.length;
}

function drawNews() {
  const changed = CHANGES.map((name) => validBugs.filter((bug) => bug.change?.name === name));
  const tile = (value, words, kind) =>
    html("div", { class: `tile ${(value && kind) || "card"}` }, html("b", {}, number(value)), html("span", {}, words));
  const unchanged = validBugs.filter((bug) => !bug.change && bug.latestHits.length);
  const known = unchanged.filter((bug) => bug.known);
  put("#latest", describeLatest());
  put("#tiles",
    [1, 0, 2].map((i) => tile(changed[i].length, CHANGES[i], CHANGES[i])),
    tile(known.length, "known"),
    tile(unchanged.length - known.length, "seen again"),
    tile(sum(validBugs.flatMap((bug) => bug.latestHits), "hits"), "hits"));
  drawNotices();
  drawChanges(changed.flat(), NEWS_ROWS);
  drawKnown(known, NEWS_ROWS);
}

function valuesOf(bug) {
  const [, place, expected, actual] = bug.detail.match(/^(\S+): expected (.+), got (.+)$/) ?? [];
  if (!place) return html("pre", {}, bug.detail);
  return html("div", { class: "values" }, html("code", {}, place),
    html("span", { class: "good" }, "expected ", html("code", {}, expected)),
    html("span", { class: "bad" }, "actual ", html("code", {}, actual)));
}

function stripsOf(bug) {
  const step = (name, result) => tag(`${{ good: "✓", bad: "×" }[result] ?? "skipped"} ${name}`, result);
  const versions = [...bug.versions.values()].sort((a, b) => compare(a.toolchain, b.toolchain));
  return distinct([...versions, ...bug.bisections].map(({ arch }) => arch)).map((arch) => [
    html("h3", {}, `Versions on ${arch}`),
    html("div", { class: "strip" },
      versions.filter((v) => v.arch === arch).map((v) => step(v.toolchain, v.bad ? "bad" : "good"))),
    bug.bisections.filter((b) => b.arch === arch).map((b) =>
      html("p", { class: "quiet" }, `Bisected over ${b.axis}: `,
        b.firstBad ? `first bad is ${b.firstBad}` : "none is bad", b.fixedIn && `; fixed in ${b.fixedIn}`, ".")),
  ]);
}

function factsOf(bug) {
  const isWeb = /^https?:\/\//i.test(bug.url);
  const facts = {
    "Fails in": html("code", {}, bug.bad),
    "Passes in": bug.good && html("code", {}, bug.good),
    "Found": `${minute(bug.created)}, in campaign ${bug.campaign}, family ${bug.family}`,
    "Status": bug.status,
    "Catalogue": bug.naming?.words,
    "Workaround": bug.known?.workaround?.split("`").map((part, i) => i % 2 ? html("code", {}, part) : part),
    "Link": isWeb ? html("a", { href: bug.url }, bug.url) : bug.url,
    "Duplicates": bug.duplicates.map(({ id }) => `B${id}`).join(", "),
    "To report": command(`report B${bug.id} -o b${bug.id}`),
  };
  return html("dl", {}, Object.entries(facts).map(([name, value]) =>
    value && [html("dt", {}, name), html("dd", {}, value)]));
}

function detailsOf(bug) {
  const { source, inputs, batch, problem } = bug.kernel;
  const kernel = problem ? html("p", { class: "notice" }, `It cannot be read: ${problem}.`) : [
    html("pre", { tabindex: 0 }, source),
    batch && html("p", { class: "notice" }, "It fails only among other kernels, which its repro holds too."),
    html("h3", {}, "Launch and inputs"), html("pre", { tabindex: 0 }, inputs),
  ];
  return html("tr", { class: "details" }, html("td", { colspan: visibleColumns() },
    html("div", { class: "columns" },
      html("div", {}, html("h3", {}, "Kernel"), kernel),
      html("div", {}, html("h3", {}, "What goes wrong"), valuesOf(bug), stripsOf(bug),
        html("h3", {}, "Details"), factsOf(bug)))));
}

// `first` is the direction of the first click.
const columns = [
  { key: "id", name: "Bug", show: (bug) => html("button", { "aria-expanded": false }, `B${bug.id}`) },
  { key: "title", name: "Title", show: (bug) => [bug.title, bug.known && [" ", tag(nameOf(bug), "name")]] },
  { key: "status", name: "Status", show: (bug) => tag(bug.status) },
  { key: "stage", name: "Stage" },
  { key: "kind", name: "Kind" },
  { key: "hits", name: "Hits", first: -1, show: (bug) => number(bug.hits) },
  { key: "ops", name: "Ops" },
  { key: "created", name: "Found", first: -1, show: (bug) => bug.created.slice(0, 10) },
];
const order = { key: "hits", direction: -1 };
const rest = document.getElementById("rest");
let rowLimit = TABLE_ROWS;
const filters = document.getElementById("filters");
const visibleColumns = () => columns.filter(({ head }) => head.offsetParent).length;

function setOpen(bug, open) {
  bug.details?.remove();
  bug.details = open ? detailsOf(bug) : null;
  if (open) bug.row.after(bug.details);
  bug.row.querySelector("button").setAttribute("aria-expanded", open);
}

function showAllRows() {
  rowLimit = Infinity;
  drawBugs();
}

function reveal(bug) {
  if (!matches(bug)) filters.reset();
  if (!bug.row.isConnected) showAllRows();
  setOpen(bug, true);
  bug.row.scrollIntoView();
}

function matches(bug) {
  const { words, ...choices } = Object.fromEntries(new FormData(filters));
  return Object.entries(choices).every(([key, value]) => !value || bug[key] === value) &&
    words.toLowerCase().split(/\s+/).every((word) => bug.words.includes(word));
}

// One map for each kind of toolchain and architecture: a row for a version, a column for a bug.
function drawHeat(shown) {
  const groupOf = ({ toolchain, arch }) => `${toolchain.split("@")[0]} on ${arch}`;
  const mapped = shown.slice(0, MAPPED_BUGS).sort((a, b) => a.id - b.id);
  const all = mapped.flatMap((bug) => [...bug.versions.values()].map((version) => ({ ...version, bug })));
  const maps = distinct(all.map(groupOf)).map((group) => {
    const seen = all.filter((version) => groupOf(version) === group);
    const members = [...new Set(seen.map(({ bug }) => bug))];
    const rows = distinct(seen.map(placeOf)).map((place) => {
      const cells = members.map((bug) => {
        const version = bug.versions.get(place);
        const [kind, mark, word] = !version ? ["", "", "not tested"] : version.bad ? ["bad", "×", "fails"] : ["good", "✓", "passes"];
        return html("td", {}, html("span", { class: `cell ${kind}`, title: `B${bug.id}, ${place}: ${word}` }, mark));
      });
      return html("tr", {}, html("th", { scope: "row" }, place.split(" ")[0]), cells);
    });
    const heads = members.map((bug) => html("th", { scope: "col" }, bugLink(bug)));
    return html("div", { class: "card" },
      html("table", {}, html("thead", {}, html("tr", {}, html("th", {}, group), heads)), html("tbody", {}, rows)));
  });
  put("#heat", maps.length ? maps : html("div", { class: "card" }, empty("No versions to show.")),
    shown.length > MAPPED_BUGS && html("p", { class: "quiet" },
      `These are the table's first ${MAPPED_BUGS} bugs. Sort or filter it to see others.`));
}

function drawBugs() {
  const { key, direction } = order;
  const shown = bugs.filter(matches).sort((a, b) => direction * compare(a[key], b[key]) || a.id - b.id);
  for (const column of columns)
    column.head.ariaSort = column.key !== key ? null : direction > 0 ? "ascending" : "descending";
  const none = html("tr", {}, html("td", { colspan: visibleColumns() }, empty(bugs.length ? "No bug matches." : "No bugs yet.")));
  put("#table tbody", shown.length ? shown.slice(0, rowLimit).map((bug) => [bug.row, bug.details]) : none);
  put("#rest", `Show all ${number(shown.length)}`).hidden = shown.length <= rowLimit;
  put("#shown", shown.length < bugs.length ? `${number(shown.length)} of ` : "", number(bugs.length));
  drawHeat(shown.filter((bug) => bug.status !== "invalid"));
}

function sortBy({ key, first = 1 }) {
  order.direction = order.key === key ? -order.direction : first;
  order.key = key;
  drawBugs();
}

function startTable() {
  for (const column of columns)
    column.head = html("th", { class: column.key, scope: "col" }, html("button", { onclick: () => sortBy(column) }, column.name));
  put("#table thead tr", columns.map(({ head }) => head));
  for (const bug of bugs)
    bug.row = html("tr", { id: `B${bug.id}`, class: "bug", onclick: () => setOpen(bug, !bug.details) },
      columns.map(({ key, show }) => html("td", { class: key }, show ? show(bug) : bug[key])));
  for (const menu of filters.querySelectorAll("select"))
    fill(menu, {}, distinct(bugs.map((bug) => bug[menu.name])).map((value) => html("option", { value }, value)));
  fill(filters, { oninput: drawBugs, onsubmit: (event) => event.preventDefault() }, []);
  rest.addEventListener("click", showAllRows);
  addEventListener("resize", () => {
    for (const cell of document.querySelectorAll("#table [colspan]")) cell.colSpan = visibleColumns();
  });
  drawBugs();
}

// page.html#B7 opens that bug, or the one that it is a duplicate of.
function followAddress() {
  const bug = bugs.find((bug) => [bug, ...bug.duplicates].some(({ id }) => location.hash === `#B${id}`));
  if (bug) reveal(bug);
}

put("#totals", [count(validBugs.length, "distinct bug"), count(sum(campaigns, "kernels"), "kernel"),
  count(campaigns.filter(({ saved }) => !saved).length, "campaign")].join(" · "));
put("#made", `Written by warpdiff ${about.version} on ${minute(about.made)}.`);
drawNews();
startTable();
put("#growth", growthPlot());
put("#speed", speedPlot());
put("#yield", yieldPlot());
addEventListener("hashchange", followAddress);
followAddress();
