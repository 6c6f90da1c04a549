// The title, and the figures that sum up the step.

function addMemoryFigure() {
  const peak = largest(ranks.map((rank) => rank.peak));
  if (peak === 0) return;
  const fullest = ranks.find((rank) => rank.peak === peak);
  const limit = chart.memoryLimit;
  let detail = `on ${fullest.name}`;
  if (isOverLimit(fullest))
    detail = `${formatSize(peak - limit)} over the limit of ${formatSize(limit)}, ${detail}`;
  else if (limit) detail = `${formatShare(peak / limit)} of the limit of ${formatSize(limit)}`;
  addFigure("Peak memory", formatSize(peak), detail, isOverLimit(fullest) ? "alarm" : "");
}

function addHeadline() {
  document.title = byId("title").textContent = chart.title || "A training step";
  const tasks = ranks.flatMap((rank) => rank.work.filter(({ series }) => series.chunk >= 0));
  const microBatches = new Set(tasks.map((task) => task.microBatch)).size;
  byId("subtitle").textContent = [
    formatCount(ranks.length, "rank"),
    formatCount(new Set(ranks.flatMap((rank) => rank.chunks)).size, "chunk"),
    formatCount(microBatches, "micro-batch", "micro-batches"),
  ].join(" \u00b7 ");

  const source = chart.isMeasured ? "measured" : "predicted";
  addFigure(
    "Step time",
    formatTime(chart.stepTime),
    chart.hasUnits ? source : `${source}, in the units of the costs`,
  );
  if (chart.lowerBound > 0) {
    const gap = chart.stepTime / chart.lowerBound - 1;
    const distance = `${(100 * Math.abs(gap)).toFixed(2)}% ${gap > 0 ? "above" : "below"}`;
    const detail = gap === 0 ? "the step meets it" : `the step is ${distance} it`;
    addFigure("Lower bound", formatTime(chart.lowerBound), detail);
  }
  const total = ranks.length * chart.end;
  const idle = Math.max(0, total - sum(ranks.flatMap((rank) => rank.busy)));
  addFigure("Idle", formatShare(total > 0 ? idle / total : 0), "of the time of all ranks");
  addMemoryFigure();
}

addHeadline();
