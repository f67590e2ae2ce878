// The form with which the operator asks, locates and recalls.

import { chosenCamera } from "./camera.js";
import { byId, element, fill } from "./dom.js";
import { call } from "./http.js";
import { repeat } from "./polling.js";
import { showSent, takeResult } from "./state.js";

const HINTS = {
  ask: "A question, such as “Is the door open?”, or the name of one",
  locate: "Things to find, with commas: mug, fire extinguisher",
  recall: "What the robot may have seen: a ladder",
};
const form = byId("asking");
const { mode, text, choices, minutes } = form.elements;
const awaited = new Set();
const plain = (words) => words.normalize("NFKC").toLowerCase().replace(/[\s?.!]+/g, " ").trim();
let known = new Set();

export const isKnown = (words) => known.has(plain(words));

export function describe({ questions }) {
  known = new Set(questions.flatMap(({ name, question }) => (name ? [plain(name), plain(question)] : [])));
  fill(byId("known"), ...questions.map(({ name, question }) => element("option", { value: name || question }, question)));
}

function showMode() {
  text.placeholder = HINTS[mode.value];
  choices.hidden = mode.value !== "ask";
  minutes.hidden = mode.value !== "recall";
  fill(form.querySelector("button"), mode.selectedOptions[0].text);
}

export const cancel = (id) => call(`requests/${id}`, { method: "DELETE" }).catch(showRefusal);

const showRefusal = (error) => fill(byId("refused"), error?.message);

showMode();
mode.onchange = showMode;
form.onsubmit = async (event) => {
  event.preventDefault();
  showRefusal(null);
  // A named question has its own cameras, and the memory is searched for all cameras.
  const camera = mode.value === "recall" || (mode.value === "ask" && isKnown(text.value)) ? "" : chosenCamera();
  const body = { mode: mode.value, text: text.value, choices: choices.value, minutes: Number(minutes.value), camera };
  try {
    const sent = await call("requests", { method: "POST", body });
    showSent(sent);
    awaited.add(sent.request_id);
  } catch (error) {
    showRefusal(error);
  }
};

repeat(async () => {
  for (const id of awaited) {
    const { is_open, decision, message } = await call(`requests/${id}`).catch((error) => error);
    if (is_open) continue;
    awaited.delete(id);
    takeResult(id, decision, message);
  }
}, 200);
