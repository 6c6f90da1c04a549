// A row for each rank: its work and, in a thin lane below, its communication.

const AXIS_HEIGHT = 22;
const MAX_NAME_WIDTH = 140;
/** Where tasks are narrower than this on average, bins of BIN_WIDTH stand for them. */
const MIN_TASK_WIDTH = 2;
const BIN_WIDTH = 6;

/** Moves a colour of the form #rrggbb towards white. */
function lighten(color, amount) {
  const channels = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
  return `rgb(${channels.map((value) => value + (255 - value) * amount)})`;
}

/** The share of each of `count` equal parts of the view that each group of spans covers. */
function binSpans(spans, count, groups, getGroup) {
  const shares = Array.from({ length: groups }, () => new Float32Array(count));
  const scale = count / view.length;
  for (const span of spans) {
    const right = Math.min((span.end - view.start) * scale, count);
    for (let left = Math.max((span.start - view.start) * scale, 0); left < right; ) {
      const bin = Math.floor(left);
      const next = Math.min(bin + 1, right);
      shares[getGroup(span)][bin] += next - left;
      left = next;
    }
  }
  return shares;
}

function describeSpan(rank, { series, microBatch, start, end }) {
  const kind = chart.kinds[series.kind];
  const times = [
    `${rank.name}, for ${formatTime(end - start)}`,
    `from ${formatTime(start, 7, end)} to ${formatTime(end, 7)}`,
  ];
  if (series.chunk < 0) return [series.name, ...times];
  return [
    `${series.chunk}${kind.letter}${microBatch} ${series.name}`.trimEnd(),
    `${kind.name}, chunk ${series.chunk}, micro-batch ${microBatch}`,
    ...times,
  ];
}

class Timeline {
  constructor(canvas) {
    this.canvas = canvas;
    this.pitch = clamp(Math.floor(640 / ranks.length), 14, 44);
    this.hasLane = ranks.some((rank) => rank.communication.length > 0);
    this.laneHeight = this.hasLane ? Math.round(this.pitch / 10) : 0;
    this.barHeight =
      this.pitch - Math.ceil(this.pitch / 8) - (this.hasLane ? this.laneHeight + 1 : 0);
    this.height = AXIS_HEIGHT + ranks.length * this.pitch;
    canvas.style.height = `${this.height}px`;
  }

  toFraction(x) {
    return (x - this.left) / this.width;
  }

  /** Rounded to a pixel of the device, and kept within the plot. */
  toX(time) {
    const x = this.left + clamp((time - view.start) / view.length, 0, 1) * this.width;
    return Math.round(x * this.pixelRatio) / this.pixelRatio;
  }

  paint() {
    const width = this.canvas.clientWidth;
    const context = (this.context = resetCanvas(this.canvas, width, this.height));
    const nameWidth = largest(ranks.map(({ name }) => context.measureText(name).width));
    this.left = Math.ceil(Math.min(nameWidth, MAX_NAME_WIDTH, width / 4)) + 10;
    this.pixelRatio = devicePixelRatio;
    this.width = Math.max(width - this.left, 1);
    this.bins = Math.ceil(this.width / BIN_WIDTH);
    this.edges = Array.from({ length: this.bins + 1 }, (_, bin) =>
      this.toX(view.timeAt(bin / this.bins)),
    );
    this.colors = chart.kinds.map(({ letter }) => getColor(letter));

    this.paintAxis();
    const visible = ranks.map((rank) => findSpans(rank.work, view.start, view.end));
    const isDense = visible.some((spans) => spans.length * MIN_TASK_WIDTH > this.width);
    ranks.forEach((rank, index) => {
      const top = AXIS_HEIGHT + index * this.pitch;
      this.paintName(rank.name, top);
      context.fillStyle = getColor("idle");
      context.fillRect(this.left, top, this.width, this.barHeight);
      if (isDense) this.paintShares(rank, visible[index], top);
      else this.paintTasks(rank, visible[index], top);
      this.paintLane(rank, top + this.barHeight + 1, isDense);
    });

    const shades = ranks.some((rank) => rank.chunks.length > 1);
    byId("timeline-note").textContent = isDense
      ? "The tasks are too narrow to draw, so each column shows the shares of the kinds of work."
      : `Numbers are micro-batches${shades ? ", and a rank's later chunks are lighter" : ""}.`;
  }

  paintAxis() {
    const { context } = this;
    const least = (view.length * 110) / this.width;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
    for (let mark = Math.ceil(view.start / step); mark * step <= view.end; ++mark) {
      const x = this.toX(mark * step);
      const label = formatTime(mark * step, 10, view.end);
      context.fillStyle = getColor("line");
      context.fillRect(x, 2, 1, this.height);
      context.fillStyle = getColor("muted");
      if (x + 5 + context.measureText(label).width <= this.left + this.width)
        context.fillText(label, x + 5, 9);
    }
  }

  paintName(name, top) {
    const { context } = this;
    const characters = [...name].slice(0, MAX_NAME_WIDTH);
    const fits = (text) => context.measureText(text).width <= this.left - 10;
    const shorten = (length) => `${characters.slice(0, length).join("")}\u2026`;
    const label = fits(name)
      ? name
      : shorten(countWhile(characters.length, (last) => fits(shorten(last + 1))));
    context.fillStyle = getColor("text");
    context.fillText(label, 0, top + this.barHeight / 2 + 0.5);
  }

  paintTasks(rank, spans, top) {
    const { context } = this;
    const styles = new Map();
    const getStyle = (series) => {
      const place = Math.max(rank.chunks.indexOf(series.chunk), 0);
      const amount = (0.45 * place) / Math.max(rank.chunks.length - 1, 1);
      const isLight = amount > 0.2 || chart.kinds[series.kind].letter === "W";
      return { fill: lighten(this.colors[series.kind], amount), ink: isLight ? "#111" : "#fff" };
    };
    context.save();
    context.textAlign = "center";
    if (this.barHeight < 16) context.font = "9px system-ui, sans-serif";
    for (const { series, microBatch, start, end } of spans) {
      if (!styles.has(series)) styles.set(series, getStyle(series));
      const x = this.toX(start);
      const room = this.toX(end) - x;
      const width = room >= 5 ? room - 1 : room;
      context.fillStyle = styles.get(series).fill;
      context.fillRect(x, top, width, this.barHeight);

      const label = series.chunk < 0 ? series.name : `${microBatch}`;
      // A label may be squeezed a little.
      if (width < 4 * label.length || width < 0.85 * context.measureText(label).width) continue;
      context.fillStyle = styles.get(series).ink;
      context.fillText(label, x + width / 2, top + this.barHeight / 2 + 0.5, width - 1);
    }
    context.restore();
  }

  /** Fills from `bottom` up to each bin's level, which is a share of `height`. */
  paintLevels(levels, bottom, height) {
    const { context, edges } = this;
    context.beginPath();
    context.moveTo(edges[0], bottom);
    for (let bin = 0; bin < this.bins; ++bin) {
      context.lineTo(edges[bin], bottom - levels[bin] * height);
      context.lineTo(edges[bin + 1], bottom - levels[bin] * height);
    }
    context.lineTo(edges[this.bins], bottom);
    context.fill();
  }

  paintShares(rank, spans, top) {
    const levels = binSpans(spans, this.bins, chart.kinds.length, (span) => span.series.kind);
    for (let kind = 1; kind < levels.length; ++kind)
      for (let bin = 0; bin < this.bins; ++bin) levels[kind][bin] += levels[kind - 1][bin];
    // From the top down, so that each kind covers the lower part of the one before.
    for (let kind = levels.length - 1; kind >= 0; --kind) {
      this.context.fillStyle = this.colors[kind];
      if (rank.busy[kind] > 0) this.paintLevels(levels[kind], top + this.barHeight, this.barHeight);
    }
  }

  paintLane(rank, top, isDense) {
    const { context } = this;
    const spans = findSpans(rank.communication, view.start, view.end);
    context.fillStyle = getColor("communication");
    if (isDense) {
      // Even a little shows.
      const [shares] = binSpans(spans, this.bins, 1, () => 0);
      const levels = shares.map((share) => share && clamp(share, 0.3, 1));
      this.paintLevels(levels, top + this.laneHeight, this.laneHeight);
      return;
    }
    for (const { start, end } of spans) {
      const x = this.toX(start);
      if (end >= view.start)
        context.fillRect(x, top, Math.max(this.toX(end) - x, 1), this.laneHeight);
    }
  }

  describe(x, y) {
    const rank = ranks[Math.floor((y - AXIS_HEIGHT) / this.pitch)];
    if (!rank) return;
    if (x < this.left) return [rank.name, `chunks: ${rank.chunks.join(", ") || "none"}`];
    const time = view.timeAt(this.toFraction(x));
    const isInLane = this.hasLane && (y - AXIS_HEIGHT) % this.pitch >= this.barHeight;
    // A short transfer is drawn wider than it is.
    const slack = isInLane ? (2 * view.length) / this.width : 0;
    const hits = findSpans(isInLane ? rank.communication : rank.work, time - slack, time + slack)
      .filter(({ end }) => end >= time - slack)
      .slice(0, isInLane ? 4 : 1);
    if (hits.length > 0) return hits.flatMap((span) => describeSpan(rank, span));
    if (isInLane) return;
    const next = countWhile(rank.work.length, (index) => rank.work[index].start <= time);
    const gap = (rank.work[next]?.start ?? stepEnd) - (rank.work[next - 1]?.end ?? 0);
    return ["idle", `${rank.name}, for ${formatTime(gap)}`];
  }
}

function addTimeline() {
  const canvas = byId("timeline");
  const timeline = new Timeline(canvas);
  for (const { letter, name } of usedKinds) addToLegend("timeline-legend", letter, name);
  if (timeline.hasLane) addToLegend("timeline-legend", "communication", "communication", "thin");
  view.addPainter(() => timeline.paint());
  addZoomAndPan(canvas, (x) => timeline.toFraction(x));
  addTooltip(canvas, (x, y) => timeline.describe(x, y));
}

addTimeline();
