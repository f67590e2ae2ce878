// One large picture, with its region and boxes. Boxes are in the pixels of the picture's file.

import { element, setBusy } from "./dom.js";

const ZOOM = 3;
const LEAST_DRAG = 5; // in pixels of the screen. A shorter drag is a click

/** With `drawing`, which is {boxes, suggested, onChange}, boxes can be drawn. A box in `found` may end in a label. */
export class Pane {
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

  /** Show a newer frame of the same camera. The zoom stays. */
  replace(picture) {
    if (picture.width !== this.picture.width || picture.height !== this.picture.height) this.focus = null;
    this.picture = picture;
    this.canvas.replaceChildren(picture.image);
    this.layOut();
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
      ...suggested.map((box) => this.rectangle(box, "suggested", box[4] && element("span", {}, box[4]))),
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
