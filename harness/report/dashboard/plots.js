// The three plots, as SVG.

const WIDTH = 360, HEIGHT = 170, LEFT = 34, TOP = 14, BOTTOM = HEIGHT - 20;
const PLOTTED_CAMPAIGNS = 40;

const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const label = (x, y, anchor, text, kind = "") => svg("text", { x, y, "text-anchor": anchor, class: kind }, text);
const plot = (name, height, ...parts) =>
  svg("svg", { viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": name }, parts);

// An axis from 0 to a round number that is at least `most`, with its lines and labels.
function axis(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most / 4, 1)));
  const step = [1, 2, 5, 10].map((times) => times * power).find((size) => size * 4 >= most);
  const steps = Math.max(Math.ceil(most / step), 1);
  const y = (value) => BOTTOM - ((BOTTOM - TOP) * value) / (steps * step);
  const lines = Array.from({ length: steps + 1 }, (_, i) => [
    svg("line", { class: "grid", x1: LEFT, x2: WIDTH, y1: y(i * step), y2: y(i * step) }),
    label(LEFT - 6, y(i * step) + 4, "end", short(i * step)),
  ]);
  return { y, lines };
}

function growthPlot() {
  const times = validBugs.map((bug) => Date.parse(bug.created)).sort((a, b) => a - b);
  if (!times.length) return empty("No bugs yet.");
  const last = campaigns.at(-1);
  const start = Math.min(times[0], Date.parse(campaigns[0].started));
  const end = Math.max(times.at(-1), Date.parse(last.finished ?? last.started), start + 1000);
  const x = (time) => LEFT + ((WIDTH - LEFT) * (time - start)) / (end - start);
  const { y, lines } = axis(times.length);
  const path = `M${LEFT} ${BOTTOM}${times.map((time, i) => `H${x(time)}V${y(i + 1)}`).join("")}H${WIDTH}`;
  const hours = (end - start) / 3600e3;
  const digits = hours > 72 ? [0, 10] : hours > 1 ? [5, 16] : [11, 19];
  const tick = (time, anchor) =>
    label(x(time), HEIGHT - 4, anchor, new Date(time).toISOString().slice(...digits).replace("T", " "));
  return plot(
    `${count(times.length, "distinct bug")} over time`, HEIGHT,
    svg("path", { class: "area", d: `${path}V${BOTTOM}Z` }), lines, svg("path", { class: "line", d: path }),
    label(WIDTH, y(times.length) - 5, "end", number(times.length), "strong"),
    tick(start, "start"), tick((start + end) / 2, "middle"), tick(end, "end"),
  );
}

function speedPlot() {
  const shown = campaigns.filter(({ seconds }) => seconds > 0).slice(-PLOTTED_CAMPAIGNS);
  if (!shown.length) return empty("No kernels yet.");
  const rate = (campaign) => campaign.kernels / campaign.seconds;
  const { y, lines } = axis(Math.max(...shown.map(rate)));
  const room = (WIDTH - LEFT) / shown.length, width = Math.min(room * 0.7, 56);
  const every = Math.ceil(shown.length / 8);
  const bars = shown.map((campaign, i) => {
    const middle = LEFT + room * (i + 0.5), top = y(rate(campaign));
    const about = `Campaign ${campaign.id}, ${minute(campaign.started)}, ${campaign.deviceName}`;
    const box = { x: middle - width / 2, y: top, width, height: BOTTOM - top, rx: 2 };
    return [
      svg("rect", { ...box, class: campaign.latest ? "bar" : "bar earlier" },
        svg("title", {}, `${about}: ${number(rate(campaign))} kernels a second`)),
      every === 1 && label(middle, top - 4, "middle", short(rate(campaign)), "strong"),
      (shown.length - 1 - i) % every === 0 && label(middle, HEIGHT - 4, "middle", campaign.id),
    ];
  });
  return plot("Kernels a second in each campaign", HEIGHT, lines, bars);
}

function yieldPlot() {
  const families = data.families.filter(({ kernels }) => kernels > 0).map((family) => {
    const found = validBugs.filter((bug) => bug.family === family.name).length;
    return { ...family, found, rate: (1e4 * found) / family.kernels };
  });
  if (!families.length) return empty("No kernels yet.");
  families.sort((a, b) => b.rate - a.rate);
  const row = Math.min(Math.max(HEIGHT / families.length, 30), 42);
  const rows = families.map(({ name, found, kernels, sampled, rate }, i) => {
    const width = rate && Math.max(((WIDTH - 50) * rate) / families[0].rate, 1);
    return svg("g", { transform: `translate(0 ${i * row})` },
      label(0, 12, "start", name, "strong"),
      label(WIDTH - 50, 12, "end", `${count(found, "bug")} in ${sampled ? "about " : ""}${count(kernels, "kernel")}`),
      svg("rect", { class: "track", y: 17, width: WIDTH - 50, height: 9, rx: 2 }),
      svg("rect", { class: "bar", y: 17, width, height: 9, rx: 2 }),
      label(WIDTH, 26, "end", short(rate), "strong"));
  });
  return plot("Bugs first found per 10,000 kernels of each family", families.length * row, rows);
}
