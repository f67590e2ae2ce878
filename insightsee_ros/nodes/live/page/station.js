// Saving the camera's frame as a station, and writing the settings of a question about a region of it.

import { chosenCamera } from "./camera.js";
import { byId, fill } from "./dom.js";
import { call } from "./http.js";
import { Pane } from "./pane.js";
import { decoded } from "./polling.js";

const [stationForm, questionForm, stage] = ["station-form", "question-form", "station-stage"].map(byId);
const [toggle, copy] = ["show-station", "copy"].map(byId);
const { questionName, question, choices } = questionForm.elements;
let [saved, latest] = [null, 0];

function showStep() {
  stationForm.hidden = Boolean(saved);
  questionForm.hidden = stage.hidden = !saved;
  fill(byId("station-problem"));
}

toggle.onclick = () => {
  const isOpen = document.body.classList.toggle("at-station");
  Object.assign(toggle, { ariaExpanded: String(isOpen), textContent: isOpen ? "Back to the debate" : "New station" });
  byId("station").hidden = !isOpen;
  saved = null;
  showStep();
  stationForm.elements.station.focus();
};

stationForm.onsubmit = async (event) => {
  event.preventDefault();
  const [name, camera] = [stationForm.elements.station.value.trim(), chosenCamera()];
  event.submitter.disabled = true;
  try {
    const { station, pictures } = await call("stations", { method: "POST", body: { name, camera } });
    const pane = new Pane(await decoded(pictures[0], "The station's picture"), { boxes: [], onChange: setRegion });
    if (byId("station").hidden) return;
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
  fill(byId("station-problem"), problem);
  copy.disabled = !yaml;
}

questionForm.oninput = writeYaml;
questionForm.onsubmit = (event) => {
  event.preventDefault();
  getSelection().selectAllChildren(byId("yaml"));
  // navigator.clipboard does not exist on a page that a tablet opens over plain HTTP.
  copy.textContent = document.execCommand("copy") ? "Copied" : "Selected: copy it with Ctrl-C";
};

new ResizeObserver(() => saved?.pane.layOut()).observe(stage);
