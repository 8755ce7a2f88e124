for (const link of document.querySelectorAll("figcaption a[download]")) {
  link.href = link.closest("figure").querySelector("img").src;
}
for (const head of document.querySelectorAll("table.data th")) {
  head.addEventListener("click", () => {
    const table = head.closest("table"), sign = head.ariaSort === "ascending" ? -1 : 1;
    for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
    head.ariaSort = sign > 0 ? "ascending" : "descending";
    const text = (row) => row.cells[head.cellIndex].textContent;
    const number = (row) => parseFloat(text(row).replaceAll(",", ""));
    const order = head.classList.contains("number")
      ? (a, b) => isNaN(number(a)) - isNaN(number(b)) || sign * (number(a) - number(b))
      : (a, b) => sign * text(a).localeCompare(text(b), undefined, { numeric: true });
    table.tBodies[0].append(...[...table.tBodies[0].rows].sort(order));
  });
}
