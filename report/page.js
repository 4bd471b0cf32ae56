// One record of a CSV, whose quoted cells may hold line breaks, or one line of LaTeX.
const RECORD = { csv: /(?:"[^"]*"|[^"\n])*\n/g, tex: /.*\n/g };

// Put a download's rows in another order. `places` says where each row stood before, and the last `pinned` rows stay.
function reorder(link, places, pinned) {
  const [start, encoded] = link.href.split(",");
  const kind = link.download.split(".").pop();
  const records = atob(encoded).match(RECORD[kind]);
  const end = (kind === "csv" ? records.length : records.lastIndexOf("\\bottomrule\n")) - pinned;
  const rows = records.slice(end - places.length, end);
  records.splice(end - places.length, places.length, ...places.map((place) => rows[place]));
  link.href = `${start},${btoa(records.join(""))}`;
}

// A click on a heading sorts its table, and its downloads. Cells without a value stay last either way.
for (const table of document.querySelectorAll("table")) {
  const headings = [...table.tHead.rows[0].cells];
  const body = table.tBodies[0];
  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => {
      const direction = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = direction > 0 ? "ascending" : "descending";
      const before = [...body.rows];
      const rows = [...before];
      const numeric = rows.some((row) => "value" in row.cells[column].dataset);
      rows.sort((first, second) => {
        const [a, b] = [first, second].map((row) => row.cells[column]);
        if (!numeric) return direction * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
        const [x, y] = [a, b].map((cell) => Number(cell.dataset.value));
        return Number.isNaN(x) - Number.isNaN(y) || direction * (x - y) || 0;
      });
      body.append(...rows);
      const places = rows.map((row) => before.indexOf(row));
      const pinned = table.tFoot?.rows.length ?? 0;
      for (const link of table.closest("figure").querySelectorAll("a[download]")) reorder(link, places, pinned);
    });
  });
}

// A figure's SVG is in the page once, as its image.
for (const link of document.querySelectorAll(".plot a[download$='.svg']")) {
  link.href = link.closest(".plot").querySelector("img").src;
}

// A link to a folded part unfolds it, and all that holds it. This says whether any was folded.
function unfold(target) {
  const folded = [];
  for (let part = target?.closest("details"); part; part = part.parentElement.closest("details")) {
    if (!part.open) folded.push(part);
  }
  for (const part of folded) part.open = true;
  return folded.length > 0;
}

// The browser then scrolls by itself, after it has noted the place that Back returns to.
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link) unfold(document.getElementById(link.getAttribute("href").slice(1)));
});

function followAddress() {
  const target = document.getElementById(location.hash.slice(1));
  if (unfold(target)) target.scrollIntoView();
}
addEventListener("hashchange", followAddress);
followAddress();
