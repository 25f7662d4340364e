// Readers that use the report as a person would, and return what they saw.
const all = (selector) => [...document.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);

async function useControls() {
  const rows = () => all("#links tbody tr").map((row) => `${row.cells[0].textContent}>${row.cells[1].textContent}`);
  const type = (selector, value) => Object.assign(one(selector), { value }).dispatchEvent(new Event("input"));
  const seen = {
    figures: all("figure svg").map((picture) => picture.closest("section").id),
    nodes: all("#network circle").length,
    images: all("img").length,
    at_first: { rows: rows(), arrows: all("#network g").length },
  };
  type("#slider", 1000);
  seen.loosened = rows().length;
  one("#all").click();
  seen.all = rows().length;
  one("#links th").click();
  seen.first_by_source = one("#links td").textContent;
  type("#search", "Z > y");
  seen.searched = rows();
  one("#links tbody tr").click();
  seen.chosen = one("#null figcaption").textContent.split(":")[0];

  let file, name;
  URL.createObjectURL = (blob) => ((file = blob), "#");
  HTMLAnchorElement.prototype.click = function () { name = this.download; };
  one("#network button").click();
  const saved = new DOMParser().parseFromString(await file.text(), "image/svg+xml");
  seen.saved = [name, saved.documentElement.tagName, saved.querySelectorAll("circle").length];
  return seen;
}

function readFindings() {
  one("#all").click();
  const chosen = [0, 1].map((row) => {
    all("#links tbody tr")[row].click();
    return one("#null figcaption").firstChild.textContent;
  });
  return {
    remarks: all("#remarks li").map((item) => item.textContent),
    same_step: all("#same-step:not([hidden]) tbody tr").map((row) => [...row.cells].map((cell) => cell.textContent).join("|")),
    chosen,
    images: all("img").length,
    methods: one("#methods").textContent,
  };
}

async function leave(reader) {
  const seen = await reader();
  const result = Object.assign(document.createElement("script"), { id: "seen", type: "application/json" });
  result.textContent = JSON.stringify(seen).replaceAll("<", "\\u003c");
  document.body.append(result);
}
