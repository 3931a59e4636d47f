// The what-if explorer. It only divides the counts that the report stores, so it offers only the stored thresholds.
for (const explorer of document.querySelectorAll("#explorer")) {
  const { curve, start } = JSON.parse(explorer.dataset.stored);
  const [slider, typed, measure, target, message] = ['[type="range"]', '[name="threshold"]', '[name="measure"]', '[name="target"]', '[role="status"]']
    .map((selector) => explorer.querySelector(selector));
  const unit = explorer.querySelector(".unit");
  const dot = explorer.querySelector(".plot").appendChild(Object.assign(document.createElement("i"), { className: "chosen" }));
  const stops = [...curve.threshold.keys()];
  const last = stops.length - 1;

  const format = (value, options) => value.toLocaleString(document.documentElement.lang, { roundingMode: "halfEven", ...options });
  const count = (value) => format(value, Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
  const share = (value) => {
    if (Number.isNaN(value)) return "–";
    // As in the report, a share reads 0% or 100% only if it is.
    const distance = Math.min(value, 1 - value);
    const digits = distance > 1e-9 ? Math.max(1, -Math.floor(Math.log10(100 * distance))) : 1;
    return format(value, { style: "percent", minimumFractionDigits: digits, maximumFractionDigits: digits });
  };
  // A threshold is shown with every digit, because a rounded one would flag other cases.
  const exact = (value) => String(value).replace(".", format(0.5).includes(",") ? "," : ".");
  // The page's own mark for thousands counts as that only between groups of three digits, as in 1,000.
  // Anywhere else a comma or a point is a decimal mark, as in 0,5.
  const thousands = format(0.5).includes(",") ? "." : ",";
  const grouped = new RegExp(`^-?[1-9]\\d{0,2}([${thousands}]\\d{3})+([^${thousands}\\d]\\d+)?$`);
  const number = (text) => {
    const bare = text.normalize("NFKC").replace(/\s/g, "").replace("−", "-");
    return bare ? Number((grouped.test(bare) ? bare.replaceAll(thousands, "") : bare).replace(",", ".")) : NaN;
  };
  const rates = {
    recall: (n) => curve.tp[n] / curve.positives,
    precision: (n) => curve.tp[n] / (curve.tp[n] + curve.fp[n]),
    flag_rate: (n) => (curve.tp[n] + curve.fp[n]) / (curve.positives + curve.negatives),
  };
  const flagged = (n) => curve.tp[n] + curve.fp[n];

  const show = (n, said = "") => {
    const tp = curve.tp[n], fp = curve.fp[n];
    const counts = { tp, fp, flagged: flagged(n), fn: curve.positives - tp, tn: curve.negatives - fp, cost: curve.cost?.[n] };
    for (const field of explorer.querySelectorAll("[data-shows]")) {
      const key = field.dataset.shows;
      field.textContent = key in rates ? share(rates[key](n)) : count(counts[key]);
    }
    slider.value = last - n;
    typed.value = slider.ariaValueText = exact(curve.threshold[n]);
    message.textContent = said;
    // The box of .plot is the area between the axes, and both run from 0% to 100%.
    dot.hidden = !(tp + fp);
    dot.style.left = `${100 * rates.recall(n)}%`;
    dot.style.top = `${100 - 100 * rates.precision(n)}%`;
  };
  const current = () => last - slider.valueAsNumber;
  const goTo = (n, said) => {
    target.value = "";
    unit.hidden = measure.value === "flagged";
    show(n, said);
  };

  typed.addEventListener("change", () => {
    const wanted = number(typed.value);
    if (!Number.isFinite(wanted)) return goTo(current(), message.dataset.invalid);
    const away = (n) => Math.abs(curve.threshold[n] - wanted);
    const nearest = stops.reduce((best, n) => (away(n) < away(best) ? n : best));
    goTo(nearest, away(nearest) ? message.dataset.nearest : "");
  });
  const aim = () => {
    const text = target.value.normalize("NFKC").trim();
    const wanted = number(text.replace(/%$/, ""));
    // A workload is a share if it has a percent sign, and else a number of cases if it is too large for a share.
    if (measure.value === "flagged" && text.endsWith("%")) measure.value = "flag_rate";
    if (measure.value === "flag_rate" && wanted > 100 && !text.endsWith("%")) measure.value = "flagged";
    const isCount = measure.value === "flagged";
    unit.hidden = isCount || text.endsWith("%");
    if (!text) return;
    if (!Number.isFinite(wanted)) return show(current(), message.dataset.invalid);
    if (!isCount && (wanted < 0 || wanted > 100)) return show(current(), message.dataset.range);
    const reached = (n) => (isCount ? flagged(n) : 100 * rates[measure.value](n));
    const side = isCount || measure.value === "flag_rate" ? -1 : 1;
    const meeting = stops.filter((n) => side * (reached(n) - wanted) >= -1e-10);
    if (!meeting.length) return show(current(), message.dataset.unmet);
    // The stops start at the strictest threshold. A target for recall picks the stop with the fewest flags,
    // and any other target picks the strictest of the stops that catch the most.
    show(measure.value === "recall" ? meeting[0] : meeting.find((n) => curve.tp[n] === curve.tp[meeting.at(-1)]));
  };
  target.addEventListener("change", aim);
  measure.addEventListener("change", aim);
  slider.max = last;
  slider.addEventListener("input", () => goTo(current()));
  explorer.querySelector(".controls button").addEventListener("click", () => goTo(start));
  goTo(start);
  explorer.hidden = false;
  // The explorer exists only where scripts run, so its entry in the contents is added here.
  const entry = Object.assign(document.createElement("a"), { href: "#explorer", textContent: explorer.dataset.title });
  const links = [...document.querySelectorAll("nav a")];
  const isEarlier = (link) => document.getElementById(link.getAttribute("href").slice(1))?.compareDocumentPosition(explorer) & Node.DOCUMENT_POSITION_FOLLOWING;
  links.findLast(isEarlier)?.after(entry);
}
