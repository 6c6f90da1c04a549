// Unpacks the chart, and adds the totals that several pictures need.

/** The number of leading indices below `count` for which `holds` is true. */
function countWhile(count, holds) {
  let low = 0;
  for (let high = count; low < high; ) {
    const middle = (low + high) >>> 1;
    if (holds(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Spans in order of their starts. `reach` is the latest end up to and with a span. */
function unpackSpans({ series, rows, order }) {
  const microBatches = series.map(() => 0);
  let time = 0;
  const spans = order.map((row) => {
    const [index, advance, gap, duration] = rows[row];
    time += gap + duration;
    return {
      series: series[index],
      microBatch: (microBatches[index] += advance),
      start: (time - duration) * chart.timeTick,
      end: time * chart.timeTick,
      reach: 0,
    };
  });
  spans.sort((left, right) => left.start - right.start);
  let reach = 0;
  for (const span of spans) span.reach = reach = Math.max(reach, span.end);
  return spans;
}

/** The spans that touch an interval and, where spans overlap, maybe some more. */
function findSpans(spans, start, end) {
  return spans.slice(
    countWhile(spans.length, (index) => spans[index].reach < start),
    countWhile(spans.length, (index) => spans[index].start <= end),
  );
}

function unpackMemory({ rows, order }) {
  let ticks = new Array(1 + chart.memoryKinds.length).fill(0);
  return order.map((row) => {
    ticks = ticks.map((value, column) => value + rows[row][column]);
    const amounts = ticks.slice(1).map((amount) => amount * chart.sizeTick);
    return { time: ticks[0] * chart.timeTick, amounts, total: sum(amounts) };
  });
}

function unpackRank({ name, work, communication, memory, peakMemory }) {
  const chunks = [...new Set(work.series.map(({ chunk }) => chunk))]
    .filter((chunk) => chunk >= 0)
    .sort((left, right) => left - right);
  const rank = {
    name,
    chunks,
    work: unpackSpans(work),
    communication: unpackSpans(communication),
    memory: unpackMemory(memory),
    busy: chart.kinds.map(() => 0),
  };
  for (const { series, start, end } of rank.work) rank.busy[series.kind] += end - start;
  rank.peak = peakMemory || largest(rank.memory.map(({ total }) => total));
  return rank;
}

const ranks = chart.ranks.map(unpackRank);
const stepEnd = chart.end > 0 ? chart.end : 1;
const usedKinds = chart.kinds.filter((_, kind) => ranks.some((rank) => rank.busy[kind] > 0));
const isOverLimit = (rank) => rank.peak > (chart.memoryLimit ?? Infinity);
