const firstOrder = new Map();

// An order is a column's name, after "-" if it is descending.
function sort(table, order) {
  if (order === (table.dataset.order ?? "")) return;
  table.dataset.order = order;
  const descending = order.startsWith("-");
  const heading = headings(table).find((one) => one.dataset.name === order.slice(+descending));
  for (const one of headings(table)) one.ariaSort = one !== heading ? null : descending ? "descending" : "ascending";
  const numeric = heading?.classList.contains("number");
  const key = (row) => {
    const cell = row.cells[heading.cellIndex];
    return (numeric ? cell.dataset.value : cell.textContent) || "";
  };
  const compare = (first, second) => {
    const [a, b] = [key(first), key(second)];
    if (!a || !b) return !a - !b; // empty cells stay last
    return (numeric ? a - b : naturally(a, b)) * (descending ? -1 : 1);
  };
  table.tBodies[0].append(...(heading ? firstOrder.get(table).toSorted(compare) : firstOrder.get(table)));
}

function offerSorting(table, number) {
  firstOrder.set(table, [...table.tBodies[0].rows]);
  for (const heading of headings(table)) {
    const { name, best } = heading.dataset;
    const [first, second] = best === "high" ? [`-${name}`, name] : [name, `-${name}`];
    const button = make("button", { title: "Sort" }, heading.firstElementChild);
    button.addEventListener("click", () => choose(`sort${number}`, table.dataset.order === first ? second : first));
    heading.prepend(button);
  }
}

function offerChoices(table) {
  if (!table.querySelector("[data-choices]")) return;
  const labels = headings(table).flatMap(({ cellIndex, dataset }) => {
    const values = new Set([...table.tBodies[0].rows].flatMap((row) => choices(row.cells[cellIndex])));
    const options = [...values].sort(naturally).map((value) => new Option(value));
    const select = make("select", { name: dataset.name.toLowerCase() }, new Option("any", ""), ...options);
    select.dataset.column = cellIndex;
    select.addEventListener("change", () => choose(select.name, select.value));
    return values.size ? [make("label", {}, dataset.name, select)] : [];
  });
  table.parentNode.before(make("div", { className: "choices" }, ...labels, make("output")));
}
