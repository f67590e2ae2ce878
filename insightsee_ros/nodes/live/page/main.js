// The page asks for the node's activity again and again, and shows it.

import { describe } from "./asking.js";
import { followCamera, preferWorkingCamera, setCameras } from "./camera.js";
import { showDebate } from "./debate.js";
import { byId, fill } from "./dom.js";
import { call } from "./http.js";
import { followJudged } from "./judged.js";
import { showLists } from "./lists.js";
import { repeat } from "./polling.js";
import { onChange, state, takeActivity } from "./state.js";
import "./station.js";

const PERIOD_MS = 200;
const TIMEOUT_MS = 8000;
let isDescribed = false;

async function update() {
  try {
    takeActivity(await call("activity", { query: { after: state.cursor }, timeout: TIMEOUT_MS }));
    showLoss("");
  } catch (error) {
    isDescribed = false; // the node may come back with other questions and cameras
    return showLoss(error.message);
  }
  const description = !isDescribed && (await call("description").catch(() => null)); // it may not be configured yet
  if (!description) return;
  isDescribed = true;
  describe(description);
  setCameras(description.cameras);
}

function showLoss(message) {
  fill(byId("lost"), message && `No connection. ${message}`);
  document.body.classList.toggle("lost", Boolean(message));
  document.body.ariaBusy = "false";
  document.title = `${message ? "No connection: " : ""}InsightSee live`;
}

function show() {
  byId("node").textContent = state.node;
  preferWorkingCamera(state.health);
  showDebate();
  showLists();
}

onChange(show);
show();
repeat(update, PERIOD_MS);
followCamera();
followJudged();
