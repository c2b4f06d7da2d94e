// Panning and zooming: by drag, wheel and pinch. The map has y up and the screen has y down.

const DRAG_PX = 5;
const SCALE_PX_PER_M = { least: 0.02, most: 400, fitted: 60 };

export class Viewport {
  constructor(element, onChange) {
    Object.assign(this, { element, onChange, x: 0, y: 0, scale: 20, width: 1, height: 1 });
    this.fitted = []; // the points that are kept in view, until the user moves it
    this.wasDragged = false;
    this.pointers = new Map();
    new ResizeObserver(([{ contentRect }]) => {
      Object.assign(this, { width: contentRect.width, height: contentRect.height });
      if (this.fitted) this.fit(this.fitted);
      else onChange();
    }).observe(element);
    element.addEventListener("pointerdown", (event) => this.#press(event));
    addEventListener("pointermove", (event) => this.#move(event));
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (event) => this.#release(event));
    const onWheel = (event) => {
      event.preventDefault();
      const notches = event.deltaY / (event.deltaMode ? 3 : event.ctrlKey ? 25 : 100);
      this.zoom(1.25 ** -notches, this.at(event));
    };
    element.addEventListener("wheel", onWheel, { passive: false });
  }

  project([x, y]) {
    return [this.width / 2 + (x - this.x) * this.scale, this.height / 2 - (y - this.y) * this.scale];
  }

  shows([left, top], marginPx = 0) {
    return left >= -marginPx && top >= -marginPx && left <= this.width + marginPx && top <= this.height + marginPx;
  }

  /** Where an event happened, in the element's pixels. */
  at(event) {
    const box = this.element.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }

  fit(points, marginM = this.marginM ?? 0) {
    if (points.length) {
      const [[west, east], [south, north]] = [0, 1].map((axis) => extent(points.map((point) => point[axis])));
      const [sidePx, topPx, bottomPx] = this.width < 600 ? [16, 34, 40] : [64, 48, 40];
      const across = (this.width - 2 * sidePx) / (east - west + 2 * marginM + 1e-9);
      const down = (this.height - topPx - bottomPx) / (north - south + 2 * marginM + 1e-9);
      this.scale = Math.max(Math.min(across, down, SCALE_PX_PER_M.fitted), SCALE_PX_PER_M.least);
      this.x = (west + east) / 2;
      this.y = (south + north) / 2 + (topPx - bottomPx) / 2 / this.scale;
    }
    Object.assign(this, { fitted: points, marginM });
    this.onChange();
  }

  pan(rightPx, downPx) {
    this.x -= rightPx / this.scale;
    this.y += downPx / this.scale;
    this.fitted = null;
    this.onChange();
  }

  zoom(factor, [left, top] = [this.width / 2, this.height / 2]) {
    const scale = Math.min(Math.max(this.scale * factor, SCALE_PX_PER_M.least), SCALE_PX_PER_M.most);
    const shift = 1 - scale / this.scale;
    this.scale = scale;
    this.pan((left - this.width / 2) * shift, (top - this.height / 2) * shift);
  }

  /** Brings a point to the middle, if it is out of sight. */
  reveal(point) {
    const [left, top] = this.project(point);
    if (!this.shows([left, top], -10)) this.pan(this.width / 2 - left, this.height / 2 - top);
  }

  #press(event) {
    if (event.button) return;
    if (!this.pointers.size) this.wasDragged = false;
    this.pointers.set(event.pointerId, this.at(event));
  }

  #move(event) {
    const before = this.pointers.get(event.pointerId);
    if (!before) return;
    const now = this.at(event);
    if (!this.wasDragged && distance(before, now) < DRAG_PX) return;
    this.wasDragged = true;
    this.element.classList.add("dragging");
    this.pointers.set(event.pointerId, now);
    const other = [...this.pointers.values()].find((point) => point !== now);
    if (other) this.zoom(distance(now, other) / Math.max(distance(before, other), 1), [0, 1].map((i) => (now[i] + other[i]) / 2));
    this.pan((now[0] - before[0]) / this.pointers.size, (now[1] - before[1]) / this.pointers.size);
  }

  #release(event) {
    this.pointers.delete(event.pointerId);
    this.element.classList.remove("dragging");
  }
}

export const distance = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);
const extent = (values) => [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
