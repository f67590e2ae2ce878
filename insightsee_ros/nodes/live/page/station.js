// Saving the camera's frame as a station, and writing the settings of a question about a region of it.

import { isKnown } from "./asking.js";
import { cameraRotation, chosenCamera } from "./camera.js";
import { byId, fill } from "./dom.js";
import { call } from "./http.js";
import { Pane } from "./pane.js";
import { decoded } from "./polling.js";

const [stationForm, questionForm, stage] = ["station-form", "question-form", "station-stage"].map(byId);
const [toggle, other, copy] = ["show-station", "other-station", "copy"].map(byId);
const { questionName, question, choices } = questionForm.elements;
const copied = new Map(); // the YAML by the question's name
let [saved, latest] = [null, 0];

function showStep() {
  const isOpen = document.body.classList.contains("at-station");
  Object.assign(toggle, { ariaExpanded: String(isOpen), textContent: isOpen ? "Back to the debate" : "Stations" });
  byId("station").hidden = !isOpen;
  stationForm.hidden = Boolean(saved);
  questionForm.hidden = other.hidden = !saved;
  stage.hidden = !(saved && isOpen);
  fill(byId("camera-title"), stage.hidden ? "Camera" : "The station's picture");
}

toggle.onclick = () => {
  document.body.classList.toggle("at-station");
  showStep();
};

other.onclick = () => {
  [saved, latest] = [null, latest + 1];
  fill(byId("station-problem"));
  showStep();
};

stationForm.onsubmit = async (event) => {
  event.preventDefault();
  const [name, camera, rotation] = [stationForm.elements.station.value.trim(), chosenCamera(), cameraRotation()];
  event.submitter.disabled = true;
  try {
    if (event.submitter.value === "save") await call("stations", { method: "POST", body: { name, camera } });
    const { station, image } = await call("stations", { query: { name } });
    const pane = new Pane(await decoded({ image, rotation }, "The station's picture"), { boxes: [], onChange: setRegion });
    saved = { station, camera, pane };
    stage.replaceChildren(pane.node);
    byId("station-path").textContent = station;
    questionForm.reset();
    questionName.value = name;
    showStep();
    setRegion([]);
  } catch (error) {
    fill(byId("station-problem"), error.message);
  } finally {
    event.submitter.disabled = false;
  }
};

/** A question has one region, so a new box replaces the old one. */
function setRegion(boxes) {
  saved.pane.drawing.boxes = boxes.slice(-1);
  saved.pane.layOut();
  writeYaml();
}

/** The server writes it, and checks it as the node will. */
async function writeYaml() {
  const [number, { station, camera, pane }] = [++latest, saved];
  const body = { name: questionName.value, question: question.value, choices: choices.value, station, camera, region: pane.drawing.boxes[0] };
  Object.assign(copy, { disabled: true, textContent: "Copy the YAML" });
  const { yaml, problem } = await call("yaml", { method: "POST", body }).catch((error) => ({ problem: error.message }));
  if (number !== latest) return;
  fill(byId("yaml"), yaml);
  const isTaken = isKnown(body.name) || (copied.get(body.name) ?? yaml) !== yaml;
  fill(byId("station-problem"), problem ?? (isTaken && "A question has this name already. Change it, unless you mean to replace that one."));
  copy.disabled = !yaml;
}

questionForm.oninput = writeYaml;
questionForm.onsubmit = (event) => {
  event.preventDefault();
  copied.set(questionName.value, byId("yaml").textContent);
  getSelection().selectAllChildren(byId("yaml"));
  // navigator.clipboard does not exist on a page that a tablet opens over plain HTTP.
  copy.textContent = document.execCommand("copy") ? "Copied" : "Selected: copy it with Ctrl-C";
};

new ResizeObserver(() => saved?.pane.layOut()).observe(stage);
