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
const DESCRIPTION_MS = 2000; // a node may restart with other questions and cameras, between two updates

async function update() {
  try {
    takeActivity(await call("activity", { query: { after: state.cursor }, timeout: TIMEOUT_MS }));
    showLoss("");
  } catch (error) {
    showLoss(error.message);
  }
}

async function updateDescription() {
  const description = await call("description").catch(() => null); // the node may be absent, or not configured yet
  if (!description) return;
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
repeat(updateDescription, DESCRIPTION_MS);
followCamera();
followJudged();
