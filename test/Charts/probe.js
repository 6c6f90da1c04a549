// Runs before the page's own script. Once that is done, it uses the page as a reader would, and
// replaces its body with a report in JSON.

const errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("securitypolicyviolation", (event) => errors.push(event.blockedURI));
// A headless browser need not draw another frame before it prints the page.
const pendingFrames = [];
requestAnimationFrame = (paint) => pendingFrames.push(paint);

const readTexts = (selector) =>
  [...document.querySelectorAll(selector)].map((node) => node.textContent);

/** The share of a canvas that is neither clear nor grey. */
const measureColor = (target) => {
  if (!target) return 0;
  const { data } = target.getContext("2d").getImageData(0, 0, target.width, target.height);
  let colored = 0;
  for (let at = 0; at < data.length; at += 4) colored += Math.abs(data[at] - data[at + 2]) > 50;
  return (4 * colored) / data.length;
};

function inspectStep() {
  const canvas = document.getElementById("timeline");
  const box = canvas.getBoundingClientRect();

  /** The headings of the tooltips along the first rank's row. */
  const hoverAlongRow = () => {
    const headings = new Set();
    for (let x = 200; x < box.width; x += 10) {
      const place = { clientX: box.left + x, clientY: box.top + 26 };
      canvas.dispatchEvent(new PointerEvent("pointermove", place));
      for (const text of readTexts("#tooltip:not([hidden]) strong")) headings.add(text);
    }
    return [...headings];
  };

  const report = {
    title: readTexts("h1")[0],
    figures: readTexts(".figure"),
    names: readTexts("#balance .name"),
    memoryKinds: readTexts("#memory:not([hidden]) .legend span"),
    tables: readTexts("#tables h2, th, td"),
    note: readTexts("#timeline-note")[0],
    timelineColor: measureColor(canvas),
    memoryColor: measureColor(document.querySelector("#memory canvas")),
    tooltips: hoverAlongRow(),
  };
  for (let click = 0; click < 3; ++click) document.getElementById("zoom-in").click();
  for (let press = 0; press < 99; ++press)
    canvas.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
  for (const paint of pendingFrames.splice(0)) paint();
  report.zoomedTooltips = hoverAlongRow();
  report.zoomedNote = readTexts("#timeline-note")[0];
  report.scriptsAndImages = document.querySelectorAll("script, img").length;
  return report;
}

function inspectTradeOff() {
  const canvas = document.getElementById("plot");
  const box = canvas.getBoundingClientRect();
  // The lines of each tooltip, from left to right.
  const tooltips = new Map();
  for (let x = 0; x < box.width; x += 14) {
    for (let y = 0; y < box.height; y += 14) {
      const place = { clientX: box.left + x, clientY: box.top + y };
      canvas.dispatchEvent(new PointerEvent("pointermove", place));
      const lines = readTexts("#tooltip:not([hidden]) > *");
      if (lines.length > 0) tooltips.set(lines[0], lines);
    }
  }
  return {
    headings: readTexts("h1, #subtitle"),
    figures: readTexts(".figure"),
    tables: readTexts("#tables h2, th, td"),
    color: measureColor(canvas),
    tooltips: [...tooltips.values()],
    scriptsAndImages: document.querySelectorAll("script, img").length,
  };
}

addEventListener("load", () => {
  const inspect = document.getElementById("plot") ? inspectTradeOff : inspectStep;
  const report = JSON.stringify({ ...inspect(), errors });
  const escape = (mark) => `\\u00${mark.charCodeAt(0).toString(16)}`;
  document.body.textContent = report.replace(/[<>&]/g, escape);
});
