"use strict";

function sortBy(table, heading) {
  const numeric = heading.classList.contains("number");
  const was = heading.getAttribute("aria-sort");
  const descending = was ? was === "ascending" : numeric;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const key = (row) => {
    const cell = row.cells[heading.cellIndex];
    return (numeric ? cell.dataset.value : cell.textContent) || "";
  };
  const rows = [...table.tBodies[0].rows].sort((first, second) => {
    const [a, b] = [key(first), key(second)];
    if (!a || !b) return !a - !b; // empty cells stay last
    const order = numeric ? a - b : a.localeCompare(b, "en", { numeric: true });
    return descending ? -order : order;
  });
  table.tBodies[0].append(...rows);
}

// A row or figure stays if each word is in it, in its table's header, or in a heading above it.
function narrow(part, words) {
  const lacking = (element, wanted) => wanted.filter((word) => !element.textContent.toLowerCase().includes(word));
  if (part.matches("section, details")) words = lacking(part.firstElementChild, words);
  let shown = !words.length;
  for (const child of part.children) {
    if (child.matches("section, details")) {
      child.hidden = !narrow(child, words);
    } else if (child.matches("figure")) {
      child.hidden = lacking(child, words).length > 0;
    } else if (child.querySelector(".sortable")) {
      const table = child.firstElementChild;
      const rest = lacking(table.tHead, words);
      const rows = [...table.tBodies[0].rows];
      for (const row of rows) row.hidden = lacking(row, rest).length > 0;
      child.hidden = rows.every((row) => row.hidden);
    } else continue;
    shown ||= !child.hidden;
  }
  return shown;
}

for (const table of document.querySelectorAll("table.sortable")) {
  for (const heading of table.tHead.rows[0].cells) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => sortBy(table, heading));
  }
}

const filter = document.getElementById("filter");
if (filter) {
  filter.hidden = false;
  filter.addEventListener("input", () => {
    const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    document.getElementById("nothing").hidden = narrow(document.querySelector("main"), words);
  });
}
