// Search and sorting for the table of students. Laying out only the first rows keeps it quick.
const table = document.getElementById("students");
if (table) {
  const body = table.tBodies[0], search = document.getElementById("search");
  const more = document.getElementById("more"), words = new Intl.Collator(undefined, {numeric: true});
  let rows = Array.from(body.rows), most = 300;
  const show = () => {
    const wanted = search.value.trim().toLowerCase();
    let count = 0;
    for (const row of rows) {
      row.hidden = Boolean(wanted) && !row.textContent.toLowerCase().includes(wanted);
      row.classList.toggle("beyond", !row.hidden && ++count > most);
    }
    more.hidden = count <= most;
  };
  search.oninput = show;
  more.onclick = () => { most = Infinity; show(); };
  for (const button of table.tHead.querySelectorAll("button")) button.onclick = () => {
    const heading = button.parentNode, sign = heading.ariaSort === "ascending" ? -1 : 1;
    const isNumeric = button.hasAttribute("data-numeric");
    const value = text => isNaN(parseFloat(text)) ? -Infinity : parseFloat(text);
    const keyed = rows.map(row => [row.cells[heading.cellIndex].textContent, row]);
    keyed.sort(([a], [b]) => sign * (isNumeric ? value(a) - value(b) || 0 : words.compare(a, b)));
    rows = keyed.map(([, row]) => row);
    body.replaceChildren();
    show();
    body.append(...rows);
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
  };
}
