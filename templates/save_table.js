// A button under each table that saves it as it is shown. metrics.csv has the figures unrounded.
{
  const text = (nodes) => nodes.map((node) => node.textContent).join("").replace(/\s+/g, " ").trim();
  const field = (shown) => {
    const plain = shown.replaceAll("−", "-");
    // A leading apostrophe stops a spreadsheet from running a name as a formula.
    const isFormula = /^[=+\-@＝＋－＠]/.test(plain) && !/^[+-][\d.,]+%?$/.test(plain);
    return `"${(isFormula ? "'" : "") + plain.replaceAll('"', '""')}"`;
  };
  const isFigure = (node) => !node.matches?.("small, .track, .scale, .boxes");
  const csv = (table) => {
    const rows = [...table.rows].map((row) => [...row.cells].flatMap((cell) => [cell, ...Array(cell.colSpan - 1).fill(null)]));
    // Small print, such as an interval, gets a column of its own. A bar only repeats the figures.
    const has = (column, selector) => rows.some((row) => row[column]?.querySelector(selector));
    const fields = (cell, column) => {
      if (has(column, ".track")) return [];
      const figure = text([...(cell?.childNodes ?? [])].filter(isFigure));
      if (!has(column, "small")) return [figure];
      if (cell?.closest("thead")) return [figure, figure && figure + " (" + {{ say("detail") | tojson }} + ")"];
      return [figure, text([...(cell?.querySelectorAll("small") ?? [])]).replace(/^\((.*)\)$/, "$1")];
    };
    return rows.map((row) => row.flatMap(fields).map(field).join(",") + "\r\n").join("");
  };

  document.querySelectorAll("table").forEach((table, number) => {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "save" });
    const copy = Object.assign(document.createElement("textarea"), { readOnly: true, rows: 5 });
    button.textContent = copy.ariaLabel = {{ say("Save as CSV") | tojson }};
    button.addEventListener("click", () => {
      if (window !== top) {
        // A frame such as MLflow's blocks downloads, so the text is offered to copy.
        copy.value = csv(table);
        button.after(copy);
        return copy.select();
      }
      const href = "data:text/csv;charset=utf-8," + encodeURIComponent("\ufeff" + csv(table));
      Object.assign(document.createElement("a"), { href, download: `table-${number + 1}.csv` }).click();
    });
    (table.nextElementSibling?.matches(".note") ? table.nextElementSibling : table).after(button);
  });
}
