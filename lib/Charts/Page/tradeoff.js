// A dot for each layout, at its memory and its time. The points come fastest first.

const MARGIN = { left: 62, right: 28, top: 22, bottom: 26 };
const HOVER_DISTANCE = 12;

const { points, memoryLimit = Infinity } = chart;
const frontier = points.filter((point) => point.isFrontier);
const overflows = (point) => point.bytes > memoryLimit;

/** Round values from `least` to `most`: from `count` / 2.5 to `count` steps. */
function listEvenMarks(least, most, count) {
  const power = 10 ** Math.floor(Math.log10((most - least) / count));
  const step = power * [1, 2, 5, 10].find((factor) => (most - least) / (factor * power) <= count);
  const first = Math.ceil(least / step);
  return Array.from({ length: Math.floor(most / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** The same for a logarithmic axis. */
function listGrowingMarks(least, most) {
  if (most < 3 * least) return listEvenMarks(least, most, 8);
  const factors = most < 50 * least ? [1, 1.5, 2, 3, 4, 5, 7] : [1, 3];
  const marks = [];
  for (let power = 10 ** Math.floor(Math.log10(least)); power <= most; power *= 10)
    marks.push(...factors.map((factor) => factor * power));
  return marks.filter((mark) => least <= mark && mark <= most);
}

class Plot {
  constructor(canvas) {
    this.canvas = canvas;
    const peak = largest(points.map((point) => point.bytes));
    // A limit far above the points would squeeze them.
    this.showsLimit = memoryLimit <= 4 * peak;
    this.mostBytes = 1.03 * (this.showsLimit ? Math.max(peak, memoryLimit) : peak);
    this.leastTime = points[0].seconds / 1.12;
    this.mostTime = points.at(-1).seconds * 1.05;
  }

  toX(bytes) {
    return MARGIN.left + (bytes / this.mostBytes) * (this.right - MARGIN.left);
  }

  toY(seconds) {
    const share = Math.log(seconds / this.leastTime) / Math.log(this.mostTime / this.leastTime);
    return this.bottom - share * (this.bottom - MARGIN.top);
  }

  paint() {
    const { clientWidth, clientHeight } = this.canvas;
    this.right = clientWidth - MARGIN.right;
    this.bottom = clientHeight - MARGIN.bottom;
    this.context = resetCanvas(this.canvas, clientWidth, clientHeight);
    this.paintAxes();
    this.paintDots(points.filter(overflows), "communication", 2.5, 0.4);
    const others = points.filter((point) => !point.isFrontier && !overflows(point));
    this.paintDots(others, "F", 2.5, 0.6);
    if (this.showsLimit) this.paintLimit();
    if (frontier.length > 0) this.paintFrontier();
  }

  label(text, x, y, align, color = "muted") {
    this.context.fillStyle = getColor(color);
    this.context.textAlign = align;
    this.context.fillText(text, x, y);
  }

  paintAxes() {
    const { context, right, bottom } = this;
    for (const seconds of listGrowingMarks(this.leastTime, this.mostTime)) {
      const y = Math.round(this.toY(seconds));
      this.label(formatTime(seconds), MARGIN.left - 8, y, "right");
      context.fillStyle = getColor("line");
      context.fillRect(MARGIN.left, y, right - MARGIN.left, 1);
    }
    const unit = 1024 ** Math.floor(Math.log2(this.mostBytes) / 10);
    for (const units of listEvenMarks(0, this.mostBytes / unit, Math.max(right / 110, 2))) {
      const x = Math.round(this.toX(units * unit));
      this.label(formatSize(units * unit), x, bottom + 14, "center");
      context.fillStyle = getColor("line");
      context.fillRect(x, MARGIN.top, 1, bottom - MARGIN.top);
    }
  }

  paintDots(dots, color, radius, opacity = 1) {
    const { context } = this;
    context.fillStyle = getColor(color);
    context.globalAlpha = opacity;
    for (const { bytes, seconds } of dots) {
      context.beginPath();
      context.arc(this.toX(bytes), this.toY(seconds), radius, 0, 2 * Math.PI);
      context.fill();
    }
    context.globalAlpha = 1;
  }

  paintLimit() {
    const x = Math.round(this.toX(memoryLimit));
    this.label(`limit, ${formatSize(memoryLimit)}`, x, MARGIN.top - 10, "right", "alarm");
    this.context.fillRect(x, MARGIN.top, 1.5, this.bottom - MARGIN.top);
  }

  /** Steps, which give the best time for each amount of memory. */
  paintFrontier() {
    const { context } = this;
    context.strokeStyle = getColor("W");
    context.lineWidth = 1.5;
    context.beginPath();
    frontier.forEach(({ bytes, seconds }, index) => {
      if (index > 0) context.lineTo(this.toX(frontier[index - 1].bytes), this.toY(seconds));
      context.lineTo(this.toX(bytes), this.toY(seconds));
    });
    context.stroke();
    this.paintDots(frontier, "W", 3.5);
    this.paintDots([frontier[0]], "card", 8);
    this.paintDots([frontier[0]], "I", 6.5);
  }

  /** Among neighbours, a point of the frontier counts as nearer than it is. */
  describe(x, y) {
    let nearest;
    let least = HOVER_DISTANCE;
    for (const point of points) {
      const gap = Math.hypot(this.toX(point.bytes) - x, this.toY(point.seconds) - y);
      const distance = gap - (point === frontier[0] ? 5 : point.isFrontier ? 2 : 0);
      if (distance < least) [nearest, least] = [point, distance];
    }
    if (!nearest) return;
    const { name, seconds, bytes, detail } = nearest;
    const excess = overflows(nearest) ? `, ${formatSize(bytes - memoryLimit)} over the limit` : "";
    return [name, `${formatTime(seconds)}, ${formatSize(bytes)}${excess}`, detail];
  }
}

function addPlot() {
  const canvas = byId("plot");
  const plot = new Plot(canvas);
  addToLegend("plot-legend", "I", "fastest", "dot");
  addToLegend("plot-legend", "W", "frontier: none is both faster and leaner", "dot");
  addToLegend("plot-legend", "F", "fits", "dot");
  if (points.some(overflows)) addToLegend("plot-legend", "communication", "does not fit", "dot");
  byId("plot-note").textContent =
    "Time is on a logarithmic scale. Point at a dot for its layout." +
    (points.length < chart.total
      ? ` Of ${formatCount(chart.total, "layout")}, ${formatNumber(points.length)} are drawn;` +
        " the others lie behind these, or are far slower or larger."
      : "");

  plot.paint();
  new ResizeObserver(() => plot.paint()).observe(byId("figures"));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => plot.paint());
  addTooltip(canvas, (x, y) => plot.describe(x, y));
}

document.title = byId("title").textContent = chart.title;
byId("subtitle").textContent = chart.subtitle;
for (const figure of chart.figures) addFigure(...figure);
if (points.length > 0) addPlot();
