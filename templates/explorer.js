// The what-if slider. It divides stored counts and estimates nothing.
for (const explorer of document.querySelectorAll("#explorer")) {
  const { curve, start } = JSON.parse(explorer.dataset.stored);
  const slider = explorer.querySelector("input");
  const dot = explorer.querySelector("circle");
  const last = curve.threshold.length - 1;
  const format = (value, options) => value.toLocaleString(document.documentElement.lang, { roundingMode: "halfEven", ...options });
  const count = (value) => format(value, Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
  const share = (value) => {
    if (Number.isNaN(value)) return "–";
    // As in the report, a share reads 0% or 100% only if it is.
    const distance = Math.min(value, 1 - value);
    const digits = distance > 1e-9 ? Math.max(1, -Math.floor(Math.log10(100 * distance))) : 1;
    return format(value, { style: "percent", minimumFractionDigits: digits, maximumFractionDigits: digits });
  };
  const precision = (n) => curve.tp[n] / (curve.tp[n] + curve.fp[n]);
  const x = (n) => (200 * curve.tp[n]) / curve.positives;
  const y = (n) => 150 * (1 - precision(n));

  const show = () => {
    const n = last - slider.valueAsNumber;
    const tp = curve.tp[n], fp = curve.fp[n];
    const shown = {
      threshold: format(curve.threshold[n], { maximumSignificantDigits: 6 }),
      tp: count(tp),
      fp: count(fp),
      fn: count(curve.positives - tp),
      tn: count(curve.negatives - fp),
      precision: share(precision(n)),
      recall: share(tp / curve.positives),
      flag_rate: share((tp + fp) / (curve.positives + curve.negatives)),
      cost: curve.cost && count(curve.cost[n]),
    };
    for (const field of explorer.querySelectorAll("[data-shows]")) field.textContent = shown[field.dataset.shows];
    slider.setAttribute("aria-valuetext", shown.threshold);
    dot.style.visibility = tp + fp ? "visible" : "hidden";
    dot.setAttribute("cx", x(n));
    dot.setAttribute("cy", tp + fp ? y(n) : 0);
  };
  const reset = () => {
    slider.value = last - start;
    show();
  };

  const drawn = [...curve.tp.keys()].filter((n) => curve.tp[n] + curve.fp[n]);
  const steps = drawn.map((n) => `V${y(n)}H${x(n)}`).join("");
  explorer.querySelector(".curve").setAttribute("d", `M0 ${y(drawn[0])}${steps}`);
  slider.max = last;
  slider.addEventListener("input", show);
  explorer.querySelector("button").addEventListener("click", reset);
  reset();
  explorer.hidden = false;
}
