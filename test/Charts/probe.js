// Runs before the page's own script. Once that is done, it uses the page as a reader would, and
// replaces its body with a report in JSON.

const errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("securitypolicyviolation", (event) => errors.push(event.blockedURI));
// A headless browser need not draw another frame before it prints the page.
const pendingFrames = [];
requestAnimationFrame = (paint) => pendingFrames.push(paint);

function inspectPage() {
  const readTexts = (selector) =>
    [...document.querySelectorAll(selector)].map((node) => node.textContent);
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
  /** The share of a canvas that is neither clear nor grey. */
  const measureColor = (target) => {
    if (!target) return 0;
    const { data } = target.getContext("2d").getImageData(0, 0, target.width, target.height);
    let colored = 0;
    for (let at = 0; at < data.length; at += 4) colored += Math.abs(data[at] - data[at + 2]) > 50;
    return (4 * colored) / data.length;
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

addEventListener("load", () => {
  const report = JSON.stringify({ ...inspectPage(), errors });
  const escape = (mark) => `\\u00${mark.charCodeAt(0).toString(16)}`;
  document.body.textContent = report.replace(/[<>&]/g, escape);
});
