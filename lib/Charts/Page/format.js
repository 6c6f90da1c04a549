// Numbers as people read them.

const formatNumber = (value, digits = 10) =>
  (value ?? NaN).toLocaleString("en-US", { maximumSignificantDigits: digits });

const formatShare = (share) => `${(100 * share).toFixed(1)}%`;

const formatCount = (count, noun, plural = `${noun}s`) =>
  `${formatNumber(count)} ${count === 1 ? noun : plural}`;

/** In the unit that suits `magnitude`, which lets the marks of an axis share one. */
function formatTime(time, digits = 4, magnitude = time) {
  if (!chart.hasUnits || time === 0) return formatNumber(time);
  const units = ["s", "ms", "\u00b5s", "ns"];
  const power = clamp(Math.ceil(-Math.log10(magnitude) / 3) || 0, 0, units.length - 1);
  return `${formatNumber(time * 1000 ** power, digits)} ${units[power]}`;
}

function formatSize(size) {
  if (!chart.hasUnits) return formatNumber(size);
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = clamp(Math.floor(Math.log2(size) / 10) || 0, 0, units.length - 1);
  return `${formatNumber(size / 1024 ** power, 4)} ${units[power]}`;
}
