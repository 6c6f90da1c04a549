// The tables. A long one scrolls, has a filter, and gets its rows as they are needed.

const ROWS_AT_ONCE = 200;
const MIN_ROWS_FOR_FILTER = 20;

/** Such as `1,024`, `12.5%` or `4.00 KiB`, or a mark for no value. */
const looksNumeric = (cell = "") => /^(-?|[-+]?\d[\d,.]*(e[-+]?\d+)?( \D{1,7}|%)?)$/.test(cell);

function addTable({ title, header, rows }) {
  const isNumeric = header.map((_, column) => rows.every((row) => looksNumeric(row[column])));
  const getClass = (column) => (column > 0 && isNumeric[column] ? "number" : "");
  const makeRow = (tag, cells) =>
    element("tr", "", ...cells.map((cell, column) => element(tag, getClass(column), cell)));
  const body = element("tbody");
  const table = element("table", "", element("thead", "", makeRow("th", header)), body);
  const scroller = element("div", "scroller", table);
  const heading = element("div", "heading", element("h2", "", title));
  byId("tables").append(element("section", "", heading, scroller));

  let matches = rows;
  const addRows = () => {
    const shown = body.childElementCount;
    body.append(...matches.slice(shown, shown + ROWS_AT_ONCE).map((row) => makeRow("td", row)));
  };
  addRows();
  scroller.addEventListener("scroll", () => {
    if (scroller.scrollTop + 3 * scroller.clientHeight > scroller.scrollHeight) addRows();
  });
  if (rows.length < MIN_ROWS_FOR_FILTER) return;

  const count = element("div", "legend", formatCount(rows.length, "row"));
  const filter = element("input");
  filter.type = "search";
  filter.placeholder = filter.ariaLabel = "Filter rows";
  filter.addEventListener("input", () => {
    const text = filter.value.toLowerCase();
    matches = rows.filter((row) => row.some((cell) => cell.toLowerCase().includes(text)));
    count.textContent = formatCount(matches.length, "row");
    body.replaceChildren();
    addRows();
  });
  heading.append(count, filter);
}

chart.tables.forEach(addTable);
