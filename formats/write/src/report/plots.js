// The figures. `links` holds columns, best link first; a link is an index into them.

const MOST_ARROWS = 1500;
const shorten = (name) => (name.length > 12 ? `${name.slice(0, 11)}…` : name);

const lacksSign = (links, link) => links.strength[link] == null || (links.low[link] != null && links.low[link] <= 0 && links.high[link] >= 0);

function drawNetwork(names, links, passing, choose) {
  const size = 560, radius = 205, font = Math.min(13, 1250 / names.length), dot = Math.min(6, 400 / names.length);
  const angle = (node) => (2 * Math.PI * node) / names.length - Math.PI / 2;
  const place = (node, distance) => [size / 2 + distance * Math.cos(angle(node)), size / 2 + 10 + distance * Math.sin(angle(node))];
  const drawn = passing.slice(0, MOST_ARROWS), weight = Math.min(1, 9 / Math.sqrt(drawn.length));
  const arrows = drawn.map((link, rank) => {
    const from = place(links.source[link], radius - dot), to = place(links.target[link], radius - dot - 1);
    // Bent towards the centre, and a little aside so that opposite links stay apart.
    const aside = [to[1] - from[1], from[0] - to[0]];
    const bend = [0, 1].map((axis) => 0.3 * (from[axis] + to[axis]) + 0.4 * place(0, 0)[axis] + 0.07 * aside[axis]);
    const heading = Math.atan2(to[1] - bend[1], to[0] - bend[0]), head = 4 + 7 * weight;
    const barb = (turn) => [to[0] - head * Math.cos(heading + turn), to[1] - head * Math.sin(heading + turn)];
    const unsigned = lacksSign(links, link), negative = !unsigned && links.strength[link] < 0;
    const colour = unsigned ? GREY : negative ? ORANGE : BLUE;
    const width = 0.3 + weight * (2.2 - (1.7 * rank) / drawn.length);
    return svg("g", { click: () => choose(link), cursor: "pointer", opacity: 0.45 + 0.35 * weight },
      svg("title", {}, `${names[links.source[link]]} → ${names[links.target[link]]}`),
      svg("path", { d: `M${from}Q${bend} ${to}`, fill: "none", stroke: colour, "stroke-width": width, "stroke-dasharray": negative ? "6 3" : null }),
      svg("path", { d: `M${to}L${barb(0.35)}L${barb(-0.35)}z`, fill: colour }));
  });
  const nodes = names.flatMap((name, node) => {
    const [cx, cy] = place(node, radius), leftSide = Math.cos(angle(node)) < -1e-9;
    const turn = (angle(node) * 180) / Math.PI + (leftSide ? 180 : 0);
    const look = { transform: `translate(${place(node, radius + dot + 4)}) rotate(${turn})`, "text-anchor": leftSide ? "end" : "start", "font-size": font };
    return [svg("circle", { cx, cy, r: dot }, svg("title", {}, name)), label(0, font / 3, shorten(name), look)];
  });
  const signed = drawn.some((link) => links.strength[link] != null);
  const open = drawn.some((link) => lacksSign(links, link)) ? [["no clear sign", { stroke: GREY }]] : [];
  const key = signed ? legend(["positive", { stroke: BLUE }], ["negative", { stroke: ORANGE, "stroke-dasharray": "6 3" }], ...open) : [];
  const which = passing.length > drawn.length ? `The best ${drawn.length} links` : "Links";
  showFigure("network", canvas(size, size, key, arrows.reverse(), nodes), `${which} that meet the threshold; thicker is a higher score.`);
}

function drawMatrix(names, links, choose) {
  const LEVELS = 32, size = 560, left = 84, side = 416, cell = side / names.length;
  const scores = links.score.filter((score) => score != null);
  if (!scores.length) return showFigure("matrix", null, "No link has a score.");
  // A few very high scores would otherwise leave all the rest in one colour.
  const low = scores.at(-1), high = scores[Math.floor(scores.length / 100)];
  const cells = Array(LEVELS).fill(""), linkAt = new Map();
  links.score.forEach((score, link) => {
    linkAt.set(links.source[link] * names.length + links.target[link], link);
    const level = Math.min(LEVELS - 1, Math.floor(((score - low) / (high - low || 1)) * LEVELS));
    if (score != null) cells[level] += `M${links.target[link]} ${links.source[link]}h1v1h-1z`;
  });
  const tip = svg("title");
  const under = (event) => {
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(grid.getScreenCTM().inverse());
    return linkAt.get(Math.floor(point.y) * names.length + Math.floor(point.x));
  };
  const describe = (link) => `${names[links.source[link]]} → ${names[links.target[link]]}: ${format(links.score[link])}`;
  const grid = svg("g", { transform: `translate(${left} ${left}) scale(${cell})`, "shape-rendering": "crispEdges" },
    cells.map((d, level) => svg("path", { d, fill: shade(level / (LEVELS - 1)), "pointer-events": "none" })),
    svg("rect", {
      width: names.length, height: names.length, opacity: 0, cursor: "pointer",
      click: (event) => under(event) != null && choose(under(event)),
      mousemove: (event) => (tip.textContent = under(event) == null ? "" : describe(under(event))),
    }, tip));
  const every = Math.ceil(9 / cell), font = Math.min(12, cell * every);
  const axes = names.flatMap((name, node) => {
    const at = left + (node + 0.5) * cell + font / 3;
    return node % every ? [] : [
      label(left - 4, at, shorten(name), { "text-anchor": "end", "font-size": font }),
      label(0, 0, shorten(name), { transform: `translate(${at} ${left - 4}) rotate(-90)`, "text-anchor": "start", "font-size": font }),
    ];
  });
  const bar = cells.map((_, level) => svg("rect", { x: left + (level * side) / LEVELS, y: 520, width: side / LEVELS + 0.5, height: 10, fill: shade(level / (LEVELS - 1)) }));
  const titles = [
    label(left + side / 2, 14, "target"),
    label(0, 0, "source", { transform: `translate(12 ${left + side / 2}) rotate(-90)` }),
    label(left, 546, format(low)),
    label(left + side, 546, (high < scores[0] ? "≥ " : "") + format(high)),
  ];
  showFigure("matrix", canvas(size, size, grid, axes, bar, titles), "Each pair's score; white has none. Click one to choose it.");
}

// What is known of a link's test, in sentences.
function describeTest(links, link) {
  const predictive = links.p_predictive[link], rival = links.explained_by[link], rows = links.rows[link];
  const tested = `p = ${format(links.p[link])}, q = ${format(links.q[link])}`;
  const drawn = links.surrogates[link] ? `, from ${links.surrogates[link]} surrogates` : "";
  return [
    predictive == null ? `${tested}${drawn}.` : `as a direct link, ${tested}. As a predictor, p = ${format(predictive)}${drawn}.`,
    rival && `It is explained by ${rival}.`,
    rows && `It rests on ${rows} rows.`,
  ].filter(Boolean).join(" ");
}

function drawNull(names, links, link) {
  const name = `${names[links.source[link]]} → ${names[links.target[link]]}`;
  const observed = links.statistic[link], mean = links.null_mean[link], deviation = links.null_sd[link] ?? 0;
  const tested = `${name}: ${describeTest(links, link)}`;
  if (observed == null || mean == null) {
    return showFigure("null", null, links.p[link] == null ? `${name}: ${links.note[link] ?? "not tested"}.` : tested);
  }
  const low = Math.min(observed, mean - 2 * deviation), high = Math.max(observed, mean + 2 * deviation), margin = (high - low) / 12;
  // The statistic and its null are those of the plain test of prediction.
  const rivalled = links.p_predictive[link] != null, xTitle = `${rivalled ? "predictive " : ""}test statistic of ${name}`;
  const picture = chart({ xRange: [low - margin, high + margin], yRange: [0, 1], xTitle }, (x, y) => [
    ...[2, 1].map((k) => svg("rect", { x: x(mean - k * deviation), y: y(0.7), width: x(mean + k * deviation) - x(mean - k * deviation), height: y(0.3) - y(0.7), fill: GREY, opacity: 0.35 })),
    svg("path", { d: `M${x(mean)} ${y(0.7)}V${y(0.3)}`, stroke: INK, "stroke-width": 2 }),
    svg("path", { d: `M${x(observed)} ${y(0.9)}V${y(0.1)}`, stroke: BLUE, "stroke-width": 3 }),
    ...legend(["null: mean, 1 and 2 SD", { stroke: GREY, "stroke-width": 10 }], ["observed", { stroke: BLUE }]),
  ]);
  showFigure("null", picture, rivalled ? `${tested} The plot shows the test as a predictor.` : tested);
}

function drawHistogram(histogram, hasTruth) {
  if (!histogram) return showFigure("histogram", null, "No link has a score.");
  const [low, high] = histogram.range, step = (high - low || 1) / histogram.links.length;
  const classes = [
    [hasTruth ? "non-links" : "other pairs", histogram.non_links, { stroke: ORANGE, fill: ORANGE, "stroke-dasharray": "6 3" }],
    [hasTruth ? "true links" : "significant", histogram.links, { stroke: BLUE, fill: BLUE }],
  ].map(([name, counts, look]) => ({ name, counts, look, total: counts.reduce((a, b) => a + b) })).filter(({ total }) => total);
  const tallest = Math.max(...classes.map(({ counts, total }) => Math.max(...counts) / total));
  const axes = { xRange: [low, low + step * histogram.links.length], yRange: [0, tallest], xTitle: histogram.logarithmic ? "log10 score" : "score", yTitle: "share of the class" };
  showFigure("histogram", chart(axes, (x, y) => [
    ...classes.map(({ counts, total, look }) => {
      const outline = counts.map((count, bin) => `V${y(count / total)}H${x(low + (bin + 1) * step)}`).join("");
      return svg("path", { d: `M${x(low)} ${y(0)}${outline}V${y(0)}`, "fill-opacity": 0.2, "stroke-width": 1.5, ...look });
    }),
    ...legend(...classes.map(({ name, total, look }) => [`${name} (${total})`, look])),
  ]), hasTruth ? "Scores, by what the truth says." : "Scores, by the outcome of the test.");
}

function drawCurves(curve, summary) {
  const plot = (id, xTitle, yTitle, points, chance, area) => {
    byId(id).hidden = !curve.length;
    if (!curve.length) return;
    const line = (x, y, through, look) => svg("polyline", { points: through.map(([a, b]) => `${x(a)},${y(b)}`).join(" "), fill: "none", ...look });
    const picture = chart({ xRange: [0, 1], yRange: [0, 1], xTitle, yTitle, height: 380 }, (x, y) => [
      line(x, y, chance, { stroke: GREY, "stroke-dasharray": "6 3" }),
      line(x, y, points, { stroke: BLUE, "stroke-width": 2 }),
    ]);
    const [low, high] = summary[`${area}_interval`].map((edge) => edge.toFixed(3));
    showFigure(id, picture, `Area ${summary[area].toFixed(3)} (95% interval ${low} to ${high}). The dashed line is chance.`);
  };
  const share = summary.true_links / (summary.true_links + summary.non_links);
  const steps = curve.flatMap(([, recall, precision], index) => [[curve[index - 1]?.[1] ?? 0, precision], [recall, precision]]);
  plot("roc", "false positive rate", "true positive rate", [[0, 0], ...curve], [[0, 0], [1, 1]], "auroc");
  plot("precision", "recall", "precision", steps, [[0, share], [1, share]], "auprc");
}

