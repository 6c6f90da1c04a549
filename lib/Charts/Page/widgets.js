// What the pictures share. The chart's text enters the page only as text nodes.

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

/** The value of a variable of the style sheet, which a canvas cannot refer to. */
const getColor = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function addFigure(name, value, detail, className = "") {
  byId("figures").append(
    element("div", `figure ${className}`, name, element("strong", "", value), detail),
  );
}

function addToLegend(id, color, name, className) {
  const swatch = element("i", className);
  swatch.style.background = `var(--${color})`;
  byId(id).append(element("span", "", swatch, name));
}

/** Clears a canvas, and returns a context that draws in CSS pixels. */
function resetCanvas(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

/** `describe(x, y)` gives a heading and further lines, or nothing. */
function addTooltip(target, describe) {
  const tooltip = byId("tooltip");
  target.addEventListener("pointerleave", () => (tooltip.hidden = true));
  target.addEventListener("pointermove", ({ clientX, clientY, buttons }) => {
    const box = target.getBoundingClientRect();
    const lines = buttons ? undefined : describe(clientX - box.left, clientY - box.top);
    tooltip.hidden = !lines;
    if (!lines) return;
    tooltip.replaceChildren(
      ...lines.map((line, index) => element(index ? "div" : "strong", "", line)),
    );
    const place = (pointer, size, room) =>
      `${Math.max(0, pointer + size + 28 > room ? pointer - size - 12 : pointer + 12)}px`;
    tooltip.style.left = place(clientX, tooltip.offsetWidth, innerWidth);
    tooltip.style.top = place(clientY, tooltip.offsetHeight, innerHeight);
  });
}
