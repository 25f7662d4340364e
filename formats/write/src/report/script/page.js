// One state drives the page. It lives in the address, so it survives Back and a reload, and can be sent to a colleague.

const own = links.columns.limits.threshold;
const INITIAL = { by: own.by, at: own.at, search: "", all: false, pair: null };
let state, drawn = {};

function stateOfAddress() {
  const given = new URLSearchParams(location.hash.slice(1)), at = parseNumber(given.get("at") ?? "");
  const threshold = CRITERIA.includes(given.get("by")) && links.columns[given.get("by")] && at != null ? { by: given.get("by"), at } : {};
  const pair = (given.get("pair") ?? "").split("-").map((node) => parseInt(node, 10));
  const isPair = pair.length === 2 && pair.every((node) => node in names);
  return { ...INITIAL, ...threshold, search: given.get("search") ?? "", all: given.has("all"), pair: isPair ? pair : null };
}

function storeState() {
  const { by, at, search, all, pair } = state;
  const changed = [...(links.isOwn ? [] : [["by", by], ["at", at]]), search && ["search", search], all && ["all", 1], pair && ["pair", pair.join("-")]];
  history.replaceState(null, "", `#${new URLSearchParams(changed.filter(Boolean))}`);
}

function parseNumber(text) {
  const number = text.trim() ? Number(text.replace(",", ".").replace("−", "-")) : NaN;
  return Number.isFinite(number) ? number : null;
}

function change(changes, { store = true } = {}) {
  state = { ...state, ...changes };
  render();
  if (store) storeState();
}

const choose = (pair) => change({ pair });
const isolate = (node) => change({ search: state.search === names[node] ? "" : names[node] });
const figureNamed = (name) => one(`.views figure[data-name="${name}"]`);
const networks = listings.map((listing) => [figureNamed(listing === links ? "network" : listing.name), listing]).filter(([figure]) => figure);
const figures = [...networks.map(([figure, listing]) => new NetworkFigure(figure, listing, choose, isolate)), new MatrixFigure(figureNamed("matrix"), links, choose)];
const tablesShown = every(".listing").map((root) => new Table(root, choose));

// Does the work only if what it depends on has changed.
function whenChanged(name, inputs, work) {
  if (drawn[name] !== JSON.stringify(inputs)) work();
  drawn[name] = JSON.stringify(inputs);
}

function render() {
  const { by, at, all } = state, search = parseSearch(state.search);
  whenChanged("pairs", [by, at, all, state.search], () => {
    for (const listing of listings) listing.follow({ by, at }, search);
    for (const figure of figures) figure.show(search);
    for (const table of tablesShown) table.list(all);
    renderCounts();
    one("#isolated").textContent = describeSearch(search);
  });
  const asked = state.pair ?? search?.pair ?? null, pair = asked ?? (links.shown.length ? links.ends(links.shown[0]) : null), row = explain(pair);
  whenChanged("chosen", pair, () => {
    plotData(row);
    showPanels(pair);
    one("#chosen").scrollTop = 0;
  });
  for (const view of [...figures, ...tablesShown]) view.mark(asked);
  one("#chosen").classList.toggle("asked", Boolean(asked));
  renderControls();
}

function renderCounts() {
  const { count, rule, isOwn, columns: { limits: { total } } } = links;
  for (const part of every("[data-when]")) part.hidden = (part.dataset.when === "own") !== isOwn;
  one('h1 [data-when="changed"]').textContent = `Your threshold ${rule} is met by ${count} of ${total} pairs.`;
  one("#passing").textContent = `${count} of ${total} pairs`;
  one("#standing").textContent = describeNetwork();
  if (!figureNamed("roc")) return;
  const [found, wrong] = againstTruth(), recall = found / about.classes[0];
  followThreshold(figureNamed("roc"), links, false);
  fillSlot("roc", [[[wrong / about.classes[1], recall]]]);
  fillSlot("precision", found + wrong ? [[[recall, found / (found + wrong)]]] : []);
}

// The criterion's values, from the strictest. The slider runs through them on a log scale, and so is as fine for ten links as for thousands.
const ladders = {};
const ladder = () => (ladders[state.by] ??= Float64Array.from(links.columns[state.by]?.filter((value) => value != null) ?? []).sort()[state.by === "score" ? "reverse" : "slice"]());
const sliderScale = () => Math.log(ladder().length + 1) / one("#slider").max;

// A round threshold that the value of this rank meets, and the next does not.
function thresholdAt(rank) {
  const values = ladder(), value = values[Math.max(0, Math.min(values.length - 1, rank))] ?? 0, next = values.find((other) => !meets(other, { by: state.by, at: value }));
  const middle = next == null ? value : state.by === "score" || value === 0 ? (value + next) / 2 : Math.sqrt(value) * Math.sqrt(next);
  const rounded = Array.from({ length: 15 }, (_, digits) => +middle.toPrecision(digits + 1));
  return rounded.find((at) => meets(value, { by: state.by, at }) && !meets(next, { by: state.by, at })) ?? value;
}

// The next threshold up or down: for a p-value along 1, 2, 5, 10, and for a score the one that takes a link more or less.
function stepped(way) {
  const { by, at } = state;
  if (by === "score") return thresholdAt(way > 0 ? ladder().findIndex((value) => value === ladder()[links.passing.length - 1]) - 1 : links.passing.length);
  const power = Math.floor(Math.log10(Math.min(1, Math.max(at, 1e-300))));
  const rounds = [-1, 0, 1].flatMap((decade) => [1, 2, 5].map((digit) => +`${digit}e${power + decade}`)).filter((value) => value <= 1);
  return (way > 0 ? rounds.find((value) => value > at) : rounds.findLast((value) => value < at)) ?? at;
}

// What the reader is typing or dragging stays as it is.
function renderControls() {
  const box = one("#threshold");
  if (parseNumber(box.value) !== state.at || document.activeElement !== box) box.value = exactly(state.at);
  set(box, "aria-invalid", null);
  one("#criterion").value = state.by;
  one("#search").value = state.search;
  one("#all").checked = state.all;
  if (document.activeElement !== one("#slider")) one("#slider").value = Math.log(links.passing.length + 1) / sliderScale();
  set(one("#slider"), "aria-valuetext", links.rule);
}

function listen(selector, event, listener) {
  one(selector).addEventListener(event, (happened) => listener(happened.target, happened));
}

listen("#criterion", "change", ({ value: by }) => {
  const rank = (links.passing.length || names.length) - 1;
  state = { ...state, by };
  change({ at: by === own.by || by !== "score" ? own.at : thresholdAt(rank) });
});
listen("#threshold", "input", (box) => (parseNumber(box.value) == null ? set(box, "aria-invalid", true) : change({ at: parseNumber(box.value) })));
listen("#threshold", "blur", renderControls);
listen("#threshold", "keydown", (_, event) => {
  const way = { ArrowUp: 1, ArrowDown: -1 }[event.key];
  if (!way) return;
  event.preventDefault();
  change({ at: stepped(way) });
});
// Browsers limit how often the address may change.
listen("#slider", "input", ({ value }) => change({ at: thresholdAt(Math.round(Math.exp(value * sliderScale())) - 2) }, { store: false }));
listen("#slider", "change", storeState);
listen("#search", "input", ({ value }) => change({ search: value, pair: null }));
listen("#all", "change", ({ checked }) => change({ all: checked }));
listen("#reset", "click", () => change(INITIAL));
listen("#close", "click", () => change({ pair: null, search: parseSearch(state.search)?.pair ? "" : state.search }));
addEventListener("beforeprint", () => tablesShown.forEach((table) => table.drawForPrint()));
addEventListener("afterprint", () => tablesShown.forEach((table) => table.turnTo(table.page)));
for (const event of ["pageshow", "hashchange"]) addEventListener(event, () => change(stateOfAddress(), { store: false }));

for (const option of one("#criterion").options) option.disabled = !links.columns[option.value];
one("#settings")?.before(...about.diagnostics.map(diagnostic));
every("figure").forEach(equipFigure);
for (const section of every("section")) {
  one("nav").appendChild(element("button", {}, one("h2", section).textContent)).addEventListener("click", () => section.scrollIntoView());
}
change(stateOfAddress(), { store: false });
