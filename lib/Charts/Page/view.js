// The part of the step that the timeline and the memory panels show.

const view = {
  start: 0,
  length: stepEnd,
  painters: [],
  isStale: false,

  get end() {
    return this.start + this.length;
  },

  /** The time at a fraction of the width. */
  timeAt(fraction) {
    return this.start + fraction * this.length;
  },

  show(start, length) {
    this.length = length;
    this.start = clamp(start, 0, stepEnd - length);
    this.repaint();
  },

  /** Keeps the time at `fraction` where it is. */
  zoom(factor, fraction = 0.5) {
    const length = clamp(this.length / factor, stepEnd * 1e-7, stepEnd);
    this.show(this.timeAt(fraction) - fraction * length, length);
  },

  pan(fraction) {
    this.show(this.timeAt(fraction), this.length);
  },

  /** Calls `paint` now, and whenever the view, the width or the colours change. */
  addPainter(paint) {
    this.painters.push(paint);
    paint();
  },

  repaint() {
    if (this.isStale) return;
    this.isStale = true;
    requestAnimationFrame(() => {
      this.isStale = false;
      for (const paint of this.painters) paint();
    });
  },
};

/** `toFraction` maps an x on the canvas to a fraction of the view. */
function addZoomAndPan(canvas, toFraction) {
  const locate = (event) => toFraction(event.clientX - canvas.getBoundingClientRect().left);
  let dragged;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    dragged = locate(event);
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("lostpointercapture", () => (dragged = undefined));
  canvas.addEventListener("pointermove", (event) => {
    if (dragged === undefined) return;
    view.pan(dragged - locate(event));
    dragged = locate(event);
  });
  canvas.addEventListener("dblclick", (event) =>
    view.zoom(event.shiftKey ? 1 / 4 : 4, locate(event)),
  );
  // A pinch on a touchpad arrives as Ctrl and the wheel. The wheel alone scrolls the page.
  const turnWheel = (event) => {
    if (event.ctrlKey || event.metaKey)
      view.zoom(Math.exp(-clamp(event.deltaY, -40, 40) / 100), locate(event));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
      view.pan(event.deltaX / canvas.clientWidth);
    else return;
    event.preventDefault();
  };
  canvas.addEventListener("wheel", turnWheel, { passive: false });
}

function addViewControls() {
  const zoomIn = () => view.zoom(2);
  const zoomOut = () => view.zoom(1 / 2);
  const reset = () => view.show(0, stepEnd);
  byId("zoom-in").addEventListener("click", zoomIn);
  byId("zoom-out").addEventListener("click", zoomOut);
  byId("zoom-reset").addEventListener("click", reset);

  const keys = {
    "+": zoomIn,
    "=": zoomIn,
    "-": zoomOut,
    0: reset,
    ArrowLeft: () => view.pan(-0.2),
    ArrowRight: () => view.pan(0.2),
  };
  byId("timeline").addEventListener("keydown", (event) => {
    if (!event.ctrlKey && !event.metaKey && !event.altKey) keys[event.key]?.();
  });

  new ResizeObserver(() => view.repaint()).observe(byId("figures"));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => view.repaint());
}

addViewControls();
