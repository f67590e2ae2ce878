// The camera's newest frame. It says "live" only while new frames are reaching the page.

import { byId, element, fill } from "./dom.js";
import { call } from "./http.js";
import { Pane } from "./pane.js";
import { decoded, repeat } from "./polling.js";

const PERIOD_MS = 200;
const LATE_MS = 3000;
const [stage, cameras] = [byId("camera-stage"), byId("cameras")];
let [pane, problem, receivedAt, wasChosen] = [null, "", 0, false];

export const chosenCamera = () => cameras.value;
export const cameraRotation = () => pane?.picture.rotation ?? 0;

export function setCameras(names) {
  const before = cameras.value;
  if (String(names) === String([...cameras.options].map(({ value }) => value))) return;
  wasChosen &&= names.includes(before);
  cameras.replaceChildren(...names.map((value) => element("option", { value, selected: value === before }, value)));
  cameras.hidden = names.length < 2;
}

/** A robot may have only named cameras. Then the node reports on those alone, and the page starts with the first. */
export function preferWorkingCamera(health) {
  const reported = health.filter(({ part }) => part.startsWith("camera ")).map(({ part }) => part.slice("camera ".length));
  if (!wasChosen && reported.length && cameras.options.length) cameras.value = reported[0];
}

cameras.onchange = () => {
  wasChosen = true;
  show(null, "");
};

async function update() {
  if (!stage.offsetParent) return;
  const [camera, askedAt] = [cameras.value, performance.now()];
  try {
    const { pictures, message } = await call("pictures", { query: { camera } });
    const picture = pictures[0] && (await decoded(pictures[0], "The camera's newest frame"));
    if (camera !== cameras.value) return;
    receivedAt = askedAt;
    show(picture, message);
  } catch (error) {
    problem = error.message;
  }
}

function show(picture, message) {
  problem = message;
  if (!(picture && pane)) {
    pane = picture ? new Pane(picture, null) : null;
    stage.replaceChildren(...(pane ? [pane.node] : []));
  }
  pane?.replace(picture);
  showFreshness();
}

function showFreshness() {
  const seconds = (performance.now() - receivedAt) / 1000;
  const why = problem || (pane && 1000 * seconds > LATE_MS && `This picture is ${seconds.toFixed(0)} s old, because no newer one has reached the page.`);
  const [text, grade] = why ? [pane ? "stale" : "no picture", "bad"] : pane ? ["live", "ok"] : ["connecting", ""];
  Object.assign(byId("freshness"), { textContent: text, className: `tag ${grade}` });
  stage.classList.toggle("stale", Boolean(why));
  fill(byId("camera-problem"), why);
}

export function followCamera() {
  new ResizeObserver(() => pane?.layOut()).observe(stage);
  setInterval(showFreshness, 250);
  repeat(update, PERIOD_MS);
}
