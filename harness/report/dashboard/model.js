// Reads the page's data (see harness/store/overview.c), and works out what is new.
// This file, plots.js and views.js are joined, in that order, into one module.

const read = (id) => JSON.parse(document.getElementById(id).textContent);
const about = read("about-data");
const data = read("overview-data");

const compare = new Intl.Collator("en", { numeric: true }).compare;
const sum = (list, field) => list.reduce((total, item) => total + item[field], 0);
const distinct = (list) => [...new Set(list)].sort(compare);
const number = (value) => value.toLocaleString("en", { maximumFractionDigits: value < 100 ? 1 : 0 });
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const minute = (time) => `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;

function duration(seconds) {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${number(seconds / 3600)} h`;
}

const campaigns = data.campaigns.sort((a, b) => Date.parse(a.started) - Date.parse(b.started));
const latest = campaigns.filter((campaign) => campaign.latest);
const bugs = data.bugs;
const byId = new Map(bugs.map((bug) => [bug.id, bug]));
const validBugs = bugs.filter((bug) => bug.status !== "invalid");

// Gives each bug, as `field`, its rows of a list.
function attach(field, rows) {
  for (const bug of bugs) bug[field] = [];
  for (const row of rows) byId.get(row.bug)?.[field].push(row);
}
for (const field of ["duplicates", "latestHits", "replays", "bisections"]) attach(field, data[field]);
for (const kernel of read("kernel-data")) byId.get(kernel.bug).kernel = kernel;

const fails = (replay) => replay.result === "fails" || replay.result === "regressed";
const placeOf = (replay) => `${replay.toolchain} on ${replay.arch}`;
const stripSteps = (bisection) => bisection.strip.split("\n").map((line) => line.split(" "));

// The latest word on each toolchain and architecture, from replays and bisections.
function versionsOf(bug) {
  const seen = bug.replays.map((replay) => ({ ...replay, bad: fails(replay) }));
  for (const bisection of bug.bisections.filter(({ axis }) => axis !== "passes"))
    for (const [toolchain, result] of stripSteps(bisection))
      if (result === "good" || result === "bad")
        seen.push({ toolchain, arch: bisection.arch, at: bisection.at, bad: result === "bad" });
  seen.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  return new Map(seen.map((version) => [placeOf(version), version]));
}

// A night starts with replays, so news runs from the end of the campaign before the latest.
const before = campaigns.findLast((campaign) => !campaign.latest && !campaign.saved);
const since = before ? (before.finished ?? before.started) : "";

// A result that has come since then, and that no later one has overturned.
function recent(bug, result) {
  const stands = (replay) => bug.versions.get(placeOf(replay)).bad === fails(replay);
  return bug.replays.findLast((replay) => replay.result === result && replay.at > since && stands(replay));
}

function changeOf(bug) {
  const back = recent(bug, "regressed");
  const gone = recent(bug, "fixed");
  const catalogued = bug.likeness === "same" || bug.likeness === "alike";
  if (!catalogued && latest.some(({ id, started }) => id === bug.campaign || started <= bug.created))
    return { name: "new", note: count(bug.hits, "hit") };
  if (back) return { name: "regressed", note: `back in ${placeOf(back)}` };
  return gone && { name: "fixed", note: `in ${placeOf(gone)}` };
}

for (const bug of bugs) {
  bug.versions = versionsOf(bug);
  bug.naming = bug.kernel.naming;
  bug.known = bug.naming?.likeness === "unlike" ? undefined : bug.naming;
  bug.change = bug.status === "invalid" ? undefined : changeOf(bug);
  const ids = [bug, ...bug.duplicates].map(({ id }) => `B${id}`);
  bug.words = [...ids, bug.title, bug.detail, bug.bad, bug.family, bug.naming?.name, bug.kernel.source].join(" ").toLowerCase();
}

// Makes an element. Strings among the children become text, never markup.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes))
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function put(selector, ...children) {
  const element = document.querySelector(selector);
  element.replaceChildren();
  return fill(element, {}, children);
}
const empty = (...words) => html("p", { class: "empty" }, words);
