// The large pictures, with their regions and boxes. Boxes are in the pixels of the picture's file.

import { byId, element, setBusy } from "./dom.js";

const ZOOM = 3;
const LEAST_DRAG = 5; // in pixels of the screen. A shorter drag is a click
const stage = byId("stage");
const resizing = new ResizeObserver(() => panes.forEach((pane) => pane.layOut()));
let panes = [];

class Pane {
  constructor(picture, drawing) {
    Object.assign(this, { picture, drawing, focus: null, pointer: null, draft: null, found: [] });
    this.canvas = element("div", { className: "canvas" }, picture.image);
    this.overlay = element("div", { className: "overlay" });
    const caption = picture.caption && element("figcaption", {}, picture.caption);
    this.node = element("figure", { className: drawing ? "drawing" : "" }, this.canvas, this.overlay, caption);
    this.node.onpointerleave = () => (this.pointer = null);
    this.node.onpointermove = (event) => this.move(event);
    if (drawing) {
      this.node.onpointerdown = (event) => this.startBox(event);
      this.node.onpointerup = (event) => this.endBox(event);
      this.node.onpointercancel = () => this.endBox(null);
    } else {
      this.node.onclick = (event) => this.toggleZoom(this.pixelAt(event));
    }
  }

  /** Fit the picture, or the part in `focus`, into the pane. */
  layOut() {
    const { width, height, rotation, region } = this.picture;
    const [x, y, across, down] = this.focus ?? [0, 0, width, height];
    const [shownWidth, shownHeight] = rotation % 180 ? [down, across] : [across, down];
    const { clientWidth, clientHeight } = this.node;
    const scale = Math.min(clientWidth / shownWidth, clientHeight / shownHeight);
    this.matrix = new DOMMatrix()
      .translate(clientWidth / 2, clientHeight / 2)
      .rotate(rotation)
      .scale(scale)
      .translate(-x - across / 2, -y - down / 2);
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px`, transform: this.matrix });
    this.node.classList.toggle("zoomed", Boolean(this.focus));
    const { boxes = [], suggested = this.found, onChange } = this.drawing ?? {};
    const remover = (box) => {
      const onclick = () => onChange(boxes.filter((other) => other !== box));
      return element("button", { title: "Remove this box", onclick }, "×");
    };
    this.overlay.replaceChildren(
      ...(region ? [this.rectangle(region, "region")] : []),
      ...suggested.map((box) => this.rectangle(box, "suggested")),
      ...boxes.map((box) => this.rectangle(box, "box", remover(box))),
      ...(this.draft ? [this.rectangle(this.draftBox(), "box")] : []),
    );
  }

  rectangle([x, y, width, height], className, child) {
    const [a, b] = [{ x, y }, { x: x + width, y: y + height }].map((corner) => this.matrix.transformPoint(corner));
    const node = element("div", { className }, child);
    const sides = { left: Math.min(a.x, b.x), top: Math.min(a.y, b.y), width: Math.abs(a.x - b.x), height: Math.abs(a.y - b.y) };
    for (const [side, pixels] of Object.entries(sides)) node.style[side] = `${pixels}px`;
    return node;
  }

  pixelAt(event) {
    const { left, top } = this.node.getBoundingClientRect();
    const { x, y } = this.matrix.inverse().transformPoint({ x: event.clientX - left, y: event.clientY - top });
    const within = (value, size) => Math.round(Math.min(Math.max(value, 0), size));
    return [within(x, this.picture.width), within(y, this.picture.height)];
  }

  toggleZoom(pixel) {
    const { width, height, region } = this.picture;
    const around = (centre, size) => Math.min(Math.max(centre - size / ZOOM / 2, 0), size - size / ZOOM);
    const [x, y] = pixel ?? [width / 2, height / 2];
    this.focus = this.focus ? null : (region ?? [around(x, width), around(y, height), width / ZOOM, height / ZOOM]);
    this.layOut();
  }

  move(event) {
    this.pointer = this.pixelAt(event);
    if (this.draft) this.layOut();
  }

  startBox(event) {
    if (event.button || event.target.matches("button")) return;
    this.node.setPointerCapture(event.pointerId);
    this.pointer = this.pixelAt(event);
    this.draft = { start: this.pointer, x: event.clientX, y: event.clientY };
    setBusy("drag", true);
  }

  draftBox() {
    const [[x1, y1], [x2, y2]] = [this.draft.start, this.pointer ?? this.draft.start];
    return [Math.min(x1, x2), Math.min(y1, y2), Math.abs(x2 - x1), Math.abs(y2 - y1)];
  }

  endBox(event) {
    if (!this.draft) return;
    const box = this.draftBox();
    const isDrag = event && Math.hypot(event.clientX - this.draft.x, event.clientY - this.draft.y) >= LEAST_DRAG;
    this.draft = null;
    setBusy("drag", false);
    if (isDrag && box[2] && box[3]) this.drawing.onChange([...this.drawing.boxes, box]);
    else this.layOut();
  }
}

/** With `drawing`, which is {boxes, suggested, onChange}, boxes can be drawn on the first picture. */
export function showPictures({ pictures, error }, drawing) {
  const before = panes[0];
  setBusy("drag", false);
  panes = pictures.map((picture, index) => new Pane(picture, index ? null : drawing));
  // A fixed camera asks about the same region again and again, so the zoom to it stays.
  if (before?.picture.region && String(before.picture.region) === String(pictures[0]?.region)) panes[0].focus = before.focus;
  stage.replaceChildren(...(error ? [element("p", { className: "empty" }, error)] : panes.map((pane) => pane.node)));
  stage.className = panes.length > 1 ? "several" : "";
  redraw();
}

/** Outline what the model has marked in the first picture, such as a change. */
export function showFound(boxes) {
  if (!panes[0] || String(panes[0].found) === String(boxes)) return;
  panes[0].found = boxes;
  panes[0].layOut();
}

export const redraw = () => panes.forEach((pane) => pane.layOut());

export function toggleZoom() {
  const pane = panes.find((each) => each.pointer) ?? panes[0];
  pane?.toggleZoom(pane.pointer);
}

resizing.observe(stage);
