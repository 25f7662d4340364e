// The figures come drawn. This shows and hides their parts, and lets the reader click, zoom and save them.

const LARGEST_ZOOM = 30;

function followThreshold(figure, { rule, count, passing, shown }, followsSearch = true) {
  const narrowed = followsSearch && shown.length < passing.length ? ` A search leaves ${shown.length}.` : "";
  for (const word of every("[data-live]", figure)) word.textContent = { rule, count, narrowed }[word.dataset.live];
}

class NetworkFigure {
  constructor(figure, listing, choose, isolate) {
    Object.assign(this, { figure, listing });
    this.arrows = every("[data-row]", figure);
    this.nodes = every("[data-node]", figure);
    this.sizes = JSON.parse(one(".nodes", figure).dataset.sizes);
    one("svg", figure).addEventListener("click", ({ target }) => {
      const node = target.closest("[data-node]");
      if (target.dataset.row) choose(listing.ends(+target.dataset.row));
      else if (node) isolate(+node.dataset.node);
    });
  }

  show(search) {
    const { listing, figure, sizes } = this, shown = new Set(listing.shown), [outgoing, incoming] = listing.degrees();
    const sizeOf = (node) => sizes.findLastIndex(([least]) => least <= outgoing[node] + incoming[node]);
    let drawn = 0;
    for (const arrow of this.arrows) {
      const row = +arrow.dataset.row, head = arrow.getAttribute("marker-end");
      set(arrow, "display", !shown.has(row) && "none");
      if (shown.has(row)) drawn++;
      if (shown.has(row) && head) set(arrow, "marker-end", head.replace(/\d\)$/, `${sizeOf(listing.ends(row)[1])})`));
    }
    const involved = search && new Set([...search.named, ...listing.shown.flatMap((row) => listing.ends(row))]);
    for (const { children: [dot, name], dataset } of this.nodes) {
      const node = +dataset.node;
      set(dot, "r", sizes[sizeOf(node)][1]);
      set(dot, "opacity", involved && !involved.has(node) && 0.2);
      set(name, "display", (involved ? !involved.has(node) : name.matches(".crowded")) && "none");
    }
    followThreshold(figure, listing);
    one(".remark", figure).textContent = drawn < shown.size ? `The figure holds ${drawn} of these ${shown.size} links.` : "";
  }

  mark(chosen) {
    const rows = chosen ? this.listing.rowsOf(chosen) : [];
    for (const arrow of this.arrows) set(arrow, "class", rows.includes(+arrow.dataset.row) && "chosen");
  }
}

class MatrixFigure {
  constructor(figure, listing, choose) {
    Object.assign(this, { figure, listing, ranks: [] });
    const grid = one("[data-order]", figure), order = JSON.parse(grid.dataset.order);
    order.forEach((node, at) => (this.ranks[node] = at));
    const under = ({ clientX, clientY }) => {
      const { left, top, width } = grid.getBoundingClientRect();
      return [clientY - top, clientX - left].map((at) => order[Math.max(0, Math.min(order.length - 1, Math.floor((at / width) * order.length)))]);
    };
    grid.addEventListener("click", (event) => choose(under(event)));
    grid.addEventListener("mousemove", (event) => set(figure, "title", under(event).map((node) => names[node]).join(" → ")));
  }

  place(ends) {
    return ends.map((node) => this.ranks[node]).reverse();
  }

  show() {
    const { listing, figure } = this;
    every(".dots path", figure).forEach((dots, sign) => {
      const own = listing.shown.filter((row) => listing.columns.sign[row] === sign);
      set(dots, "d", own.map((row) => this.place(listing.ends(row))).map(([x, y]) => `M${x}.5 ${y}.5h.01`).join(""));
    });
    followThreshold(figure, listing);
  }

  // Its cell, and lines from there to the two names.
  mark(chosen) {
    const [x, y] = this.place(chosen ?? []);
    set(one(".outline", this.figure), "d", chosen ? `M${x} ${y}h1v1h-1zM0 ${y + 0.5}H${x}M${x + 0.5} 0V${y}` : "");
  }
}

// Draws lines, each a list of points in the units of the axes, into a slot that the figure has left for them.
function fillSlot(name, lines) {
  const slot = one(`[data-slot="${name}"]`), [origin, unit] = JSON.parse(slot.dataset.unit);
  const placed = (point) => point.map((value, axis) => (origin[axis] + value * (unit[axis] - origin[axis])).toFixed(1)).join(" ");
  set(slot, "d", lines.filter((line) => line.length).map((line) => `M${line.map(placed).join("L")}h.01`).join(""));
}

function equipFigure(figure) {
  const frame = one(".picture", figure), picture = one("svg", frame);
  one(".save", figure).addEventListener("click", () => save(picture, figure.dataset.name));
  frame.style.setProperty("--natural", `${picture.getAttribute("width")}px`);
  let zoom = 1, fitted;
  // The point of the picture under `anchor` stays there.
  const zoomBy = (factor, anchor) => {
    const before = picture.getBoundingClientRect();
    if (zoom === 1) fitted = Math.min(before.width, (before.height * picture.width.baseVal.value) / picture.height.baseVal.value);
    zoom = zoom * factor < 1.05 ? 1 : Math.min(LARGEST_ZOOM, zoom * factor);
    frame.classList.toggle("zoomed", zoom > 1);
    picture.style.width = zoom > 1 ? `${fitted * zoom}px` : "";
    const after = picture.getBoundingClientRect(), growth = after.height / before.height;
    const drift = (start, length, at) => after[start] + after[length] / 2 + (at - before[start] - before[length] / 2) * growth - at;
    frame.scrollBy(drift("left", "width", anchor.x), drift("top", "height", anchor.y));
  };
  for (const button of every("[data-zoom]", figure)) {
    button.addEventListener("click", () => {
      const { left, top, width, height } = frame.getBoundingClientRect();
      zoomBy(+button.dataset.zoom, { x: left + width / 2, y: top + height / 2 });
    });
  }
  if (!one("[data-zoom]", figure)) return;
  // Browsers report a pinch on a touchpad as the wheel with Ctrl.
  frame.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoomBy(event.deltaY < 0 ? 1.2 : 1 / 1.2, event);
  }, { passive: false });
  let dragged = 0;
  frame.addEventListener("mousedown", () => (dragged = 0));
  frame.addEventListener("mousemove", ({ buttons, movementX, movementY }) => {
    if (buttons !== 1 || zoom === 1) return;
    frame.scrollBy(-movementX, -movementY);
    dragged += Math.hypot(movementX, movementY);
  });
  frame.addEventListener("click", (event) => dragged > 5 && event.stopPropagation(), { capture: true });
}

function save(picture, name) {
  const copy = picture.cloneNode(true);
  for (const part of every('[display="none"], .outline, [data-order]', copy)) part.remove();
  copy.removeAttribute("style");
  const file = new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
  element("a", { href: URL.createObjectURL(file), download: `${name}.svg` }).click();
}
