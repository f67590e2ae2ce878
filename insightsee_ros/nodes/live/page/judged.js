// The pictures of the request in view, with the agents' regions. The camera may show something else by now.

import { byId, element, fill } from "./dom.js";
import { call } from "./http.js";
import { Pane } from "./pane.js";
import { decoded, repeat } from "./polling.js";
import { idOf, onChange, resultOf, state } from "./state.js";
import { timeOf } from "./words.js";

const MOST_SIGHTINGS = 4;
const stage = byId("judged-stage");
let [panes, frames, drawn] = [[], null, null];

/** These change when the request has other frames, and when there is more to draw on them. */
const framesOf = (request) => JSON.stringify([idOf(request), request?.decision.views]);
const contentOf = (request) => JSON.stringify([framesOf(request), request?.decision.regions, Boolean(resultOf(request).sightings)]);

async function update() {
  const request = state.shown;
  if (!request || contentOf(request) === drawn) return;
  const content = contentOf(request);
  try {
    const { pictures, message } = await picturesOf(request);
    const ready = await Promise.all(pictures.map((picture) => decoded(picture, "A frame that was judged")));
    if (framesOf(request) !== frames) return;
    drawn = content;
    show(ready, message);
  } catch {
    // The page reports a lost node elsewhere, and the next step tries again.
  }
}

async function picturesOf(request) {
  const { views, strategy } = request.decision;
  const sightings = (resultOf(request).sightings ?? []).slice(0, MOST_SIGHTINGS);
  if (strategy === "recall") {
    const pictures = sightings.map(({ image }, index) => ({ image, caption: `Sighting ${index + 1}`, regions: [] }));
    return { pictures, message: "Sightings appear here, for a recall from this page." };
  }
  if (!views.length) return { pictures: [], message: request.stage ? "" : "No frame was judged." };
  const { pictures, message } = await call("pictures", { query: { request_id: idOf(request) } });
  const areItsOwn = JSON.stringify(pictures.map(({ view }) => view)) === JSON.stringify(views);
  if (!areItsOwn) return { pictures: [], message: message || "A later request with the same request_id has replaced its pictures." };
  return { pictures: pictures.map((own) => ({ ...own, caption: own.view.camera !== "default" && own.view.camera })), message };
}

function show(pictures, message) {
  panes = pictures.map((picture) => new Pane(picture, null));
  stage.replaceChildren(...(panes.length ? panes.map((pane) => pane.node) : [element("p", { className: "empty" }, message)]));
  for (const pane of panes) {
    pane.found = pane.picture.regions.map(({ roi, label }) => [roi.x_offset, roi.y_offset, roi.width, roi.height, label]);
    pane.layOut();
  }
}

/** One request's picture must never stand beside another request's debate. */
function clearOtherFrames() {
  const request = state.shown;
  if (framesOf(request) === frames) return;
  [frames, drawn] = [framesOf(request), null];
  const stamp = request?.decision.views[0]?.header.stamp;
  const title = request?.decision.strategy === "recall" ? "What was seen" : "The frame that was judged";
  fill(byId("judged-title"), title, stamp?.sec > 0 && `, from ${timeOf(stamp)}`);
  show([], "");
}

export function followJudged() {
  new ResizeObserver(() => panes.forEach((pane) => pane.layOut())).observe(stage);
  onChange(clearOtherFrames);
  repeat(update, 50);
}
