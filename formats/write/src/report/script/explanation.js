// The chosen pair, the isolated node and the whole network, in sentences.

const percent = (share) => (share < 1e-4 ? "less than 0.01%" : `at most ${format(100 * share)}%`);
const joined = (...sentences) => sentences.flat().filter(Boolean).join(" ");
const intervalOf = (of) => (of("low") == null ? "" : ` (95% interval ${format(of("low"))} to ${format(of("high"))})`);

function describeEffect(of, source, target, passes) {
  const later = of("lag") === 0 ? "within the same time step" : `${delay(of("lag"))} later`;
  const rows = about.step && of("lag") ? ` (${counted(of("lag"), "row")})` : "";
  if (of("weight") != null) return `Activity of ${source} has a weight of ${format(of("weight"))}${intervalOf(of)} on ${target}, ${later}.`;
  const verb = ["rise", "fall"][of("sign")], claim = passes ? "" : "As estimated, ";
  const effect = verb
    ? `${claim}${claim ? "when" : "When"} ${source} rises, ${target} tends to ${verb} ${later}${rows}.`
    : `${source} tells most about ${target} ${later}${rows}${of("strength") == null ? "" : ", with no clear sign"}.`;
  const unit = of("lag") === 0 ? "a partial correlation" : about.strength;
  return joined(effect, of("strength") != null && `The strength is ${format(of("strength"))}${intervalOf(of)}${unit ? `, ${unit}` : ""}.`);
}

function describeTest(of) {
  const score = of("weight") == null && `Its score is ${format(of("score"))}.`;
  if (of("q") == null) return joined(score, of("note") ? `It is ${of("note")}.` : "It was not tested.");
  const meaning = about.controlsShare
    ? `if you accept it and all pairs with a smaller q, expect ${percent(of("q"))} of them to be false`
    : `if you accept it and all pairs with a smaller q, the chance of any false one is ${percent(of("q"))}`;
  const drawn = of("surrogates") ? `, from ${of("surrogates")} surrogates` : "";
  return joined(
    `It has p = ${format(of("p"))} and q = ${format(of("q"))}: ${meaning}.`,
    score,
    of("deviations") != null && `Its statistic of prediction is ${format(of("deviations"))} SD from what chance gives${drawn}.`,
    of("rows") && `It rests on ${of("rows")} time points.`,
  );
}

function describeRivals(of) {
  if (of("p_predictive") == null) return null;
  if (!about.weighsRivals) return "This is a test of prediction alone. No rival explanation was weighed.";
  const predicts = `As a mere predictor it has p = ${format(of("p_predictive"))}.`;
  if (of("explained_by")) return `${predicts} But it needs no direct link: it is explained by ${of("explained_by")}.`;
  if (of("lag") === 0 || !meets(of("q"), links.columns.limits.threshold)) return predicts;
  const nearest = of("rivals") ? ` The nearest ${of("rivals").length > 1 ? "were" : "was"}: ${of("rivals").join("; ")}.` : "";
  return `It survived all seven rival explanations, since its effect is larger than they could make it together.${nearest}`;
}

// What the other tables say of the pair.
function describeElsewhere(pair) {
  const sentences = {
    same_step: (of, passes) => passes && `The two also move together within a time step, with a partial correlation of ${format(of("strength"))} (q = ${format(of("q"))}).`,
    contrast: (of) => `Between the conditions its strength differs by ${format(of("difference"))}${intervalOf(of)}, with q = ${format(of("q"))}.`,
    changes: (of) => `The test for a change over time has q = ${format(of("q"))}.`,
    bands: (of) => `In the band ${of("band")} it has q = ${format(of("q"))}.`,
  };
  return joined(listings.slice(1).flatMap((listing) =>
    listing.rowsOf(pair).map((row) => sentences[listing.name]((column) => listing.value(column, row), listing.passes(row)))));
}

function describeLink(row, source, target) {
  const of = (column) => links.value(column, row), passes = links.passes(row);
  if (of("score") == null) return [`This pair is ${of("note") ?? "without a score"}.`];
  const truth = of("truth") != null && `The known network ${of("truth") ? "has" : "lacks"} this link.`;
  const subjects = of("subjects") != null && `Of ${counted(of("subjects"), "subject")} with both nodes, it is significant in ${of("subjects_significant")}, each analysed alone.`;
  return [
    element("strong", {}, `This pair ${passes ? "meets" : "misses"} the threshold ${links.rule}.`),
    describeEffect(of, source, target, passes),
    describeTest(of),
    describeRivals(of),
    joined(subjects, truth),
  ];
}

function cautionsOf(nodes) {
  return [...new Set(nodes)].flatMap((node) => about.nodes[node].cautions ?? []).map((text) => `Take care: ${text}.`);
}

function explain(pair) {
  const [source, target] = (pair ?? []).map((node) => names[node]), [row] = pair ? links.rowsOf(pair) : [];
  let paragraphs = ["Click an arrow, a row of a table or a cell of the matrix to have it explained."];
  if (row != null) paragraphs = [...describeLink(row, source, target), describeElsewhere(pair)];
  else if (pair) paragraphs = [pair[0] === pair[1] ? "A node's effect on itself is not tested." : "This pair is not among the best, which alone are on this page."];
  one("#explanation").replaceChildren(
    element("h2", {}, pair ? `${source} → ${target}` : "No pair is chosen"),
    ...paragraphs.filter(Boolean).map((paragraph) => element("p", {}, paragraph)),
    ...cautionsOf(pair ?? []).map((caution) => element("p", { class: "caution" }, caution)),
  );
  return row;
}

// The chosen pair in each window, at each frequency and in each subject. These figures come drawn, for the best pairs.
function showPanels(pair) {
  one("#panels").replaceChildren(...Object.entries(pair ? about.panels : {}).map(([name, panels]) => {
    const drawn = panels[pair.join(" ")];
    if (!drawn) return element("p", { class: "hint" }, `This pair's ${name} are not on this page, but in the CSV files.`);
    const picture = new DOMParser().parseFromString(drawn, "image/svg+xml").documentElement;
    const caption = element("figcaption", {}, element("button", { class: "save" }, "Save as SVG"));
    const figure = element("figure", { "data-name": name }, element("div", { class: "picture" }, picture), caption);
    equipFigure(figure);
    return figure;
  }));
}

function describeSearch(search) {
  if (!search) return "";
  if (search.isUnknown) return "No node has such a name.";
  if (search.node == null) return `The search leaves ${counted(links.shown.length, "link")}.`;
  const { name, variables } = about.nodes[search.node];
  const others = (end) => [...new Set(links.shown.map((row) => links.ends(row)).filter((ends) => ends[1 - end] === search.node).map((ends) => names[ends[end]]))];
  const [drivers, targets] = [0, 1].map((end) => inProse(others(end), 30) || "no node");
  const members = variables.length > 1 && `It stands for ${inProse(variables.map((variable) => variable.name))}.`;
  return joined(`At ${links.rule}, ${name} is driven by ${drivers}. It drives ${targets}.`, members, cautionsOf([search.node]));
}

// The hubs, and the count against a truth.
function describeNetwork() {
  const hubs = links.degrees().map((degrees, end) => {
    const most = degrees.reduce((a, b) => Math.max(a, b)), leaders = names.filter((_, node) => degrees[node] === most);
    return most > 1 && leaders.length <= 3 && `${inProse(leaders)} ${leaders.length > 1 ? "have" : "has"} the most ${["targets", "drivers"][end]} (${most}).`;
  });
  const [found, wrong] = againstTruth();
  const truth = about.classes && links.passing.length > 0 && `Of the links at ${links.rule}, it confirms ${found} and lacks ${wrong}.`;
  return joined(truth, links.columns.q ? hubs : []);
}

const againstTruth = () => [true, false].map((label) => links.passing.filter((row) => links.value("truth", row) === label).length);
