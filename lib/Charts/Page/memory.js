// A panel for each rank: what it holds over time, stacked by kind. All have one scale.

const MEMORY_COLORS = 6;
const getMemoryColor = (kind) => `memory-${kind % MEMORY_COLORS}`;

const countSamples = (rank, time) =>
  countWhile(rank.memory.length, (index) => rank.memory[index].time <= time);

/** The fullest sample in each of `count` equal parts of the view, so that no peak is lost. */
function findFullest(rank, count) {
  let next = countSamples(rank, view.start);
  return Array.from({ length: count }, (_, column) => {
    let fullest = rank.memory[next - 1];
    const end = view.timeAt((column + 1) / count);
    for (; next < rank.memory.length && rank.memory[next].time < end; ++next)
      if (!fullest || rank.memory[next].total > fullest.total) fullest = rank.memory[next];
    return fullest;
  });
}

function paintMemory(rank, canvas, height, ceiling) {
  const width = Math.max(canvas.clientWidth, 1);
  const context = resetCanvas(canvas, width, height);
  const toY = (size) => height - (size / ceiling) * (height - 4);
  context.fillStyle = getColor("idle");
  context.fillRect(0, 0, width, height);

  // From the top down, so that each layer covers the lower part of the one before.
  const samples = findFullest(rank, width);
  const levels = samples.map((sample) => sample?.total ?? 0);
  for (let kind = chart.memoryKinds.length - 1; kind >= 0; --kind) {
    context.fillStyle = getColor(getMemoryColor(kind));
    samples.forEach((sample, x) => {
      if (!sample?.amounts[kind]) return;
      context.fillRect(x, toY(levels[x]), 1.5, height);
      levels[x] -= sample.amounts[kind];
    });
  }
  if (chart.memoryLimit <= ceiling) {
    context.fillStyle = getColor("alarm");
    context.fillRect(0, Math.round(toY(chart.memoryLimit)) - 1, width, 1);
  }
}

function describeMemory(rank, time) {
  const sample = rank.memory[countSamples(rank, time) - 1];
  if (!sample) return;
  return [
    `${rank.name} holds ${formatSize(sample.total)}`,
    ...chart.memoryKinds.map((name, kind) => `${name}: ${formatSize(sample.amounts[kind])}`),
    `since ${formatTime(sample.time, 7)}`,
  ];
}

function addMemoryPanel(rank, height, ceiling) {
  const canvas = element("canvas");
  canvas.style.height = `${height}px`;
  const caption = element(
    "div",
    isOverLimit(rank) ? "caption alarm" : "caption",
    element("span", "name", rank.name),
    element("span", "peak", `peak ${formatSize(rank.peak)}`),
  );
  byId("memory-panels").append(element("div", "panel", caption, canvas));
  addZoomAndPan(canvas, (x) => x / canvas.clientWidth);
  addTooltip(canvas, (x) => describeMemory(rank, view.timeAt(x / canvas.clientWidth)));
  return () => paintMemory(rank, canvas, height, ceiling);
}

function addMemory() {
  const sampled = ranks.filter((rank) => rank.memory.length > 0);
  const peak = largest(sampled.map((rank) => rank.peak));
  byId("memory").hidden = peak === 0;
  if (peak === 0) return;

  // A limit far above the peak would flatten the picture.
  const showsLimit = chart.memoryLimit > 0 && chart.memoryLimit <= 4 * peak;
  const ceiling = showsLimit ? Math.max(peak, chart.memoryLimit) : peak;
  chart.memoryKinds.forEach((name, kind) =>
    addToLegend("memory-legend", getMemoryColor(kind), name),
  );
  if (showsLimit)
    addToLegend("memory-legend", "alarm", `limit, ${formatSize(chart.memoryLimit)}`, "thin");

  const isCrowded = sampled.length > 16;
  const height = isCrowded ? 44 : sampled.length > 2 ? 90 : 140;
  byId("memory-panels").style.setProperty("--panel-width", isCrowded ? "140px" : "270px");
  byId("memory-note").textContent =
    `Each panel spans 0 to ${formatSize(ceiling)}, and the same time as the timeline.`;
  // A panel's width is known once all are there.
  const painters = sampled.map((rank) => addMemoryPanel(rank, height, ceiling));
  for (const paint of painters) view.addPainter(paint);
}

addMemory();
