// The large pictures of a row.

import { byId, element, setBusy } from "./dom.js";
import { Pane } from "./pane.js";

const stage = byId("stage");
const resizing = new ResizeObserver(() => redraw());
let panes = [];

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
