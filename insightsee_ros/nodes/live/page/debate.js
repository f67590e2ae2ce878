// The request in view: its question, each turn as it arrives, and then the Decision.

import { cancel } from "./asking.js";
import { button, byId, element, fill, percent, speaker, tag } from "./dom.js";
import { idOf, pin, resultOf, state } from "./state.js";
import { gradeOf, timeOf, verdictOf } from "./words.js";

const line = (text, className = "") => text && element("p", { className }, text);

export function showDebate() {
  const request = state.shown;
  const turns = byId("turns");
  const isAtTheEnd = turns.scrollHeight - turns.scrollTop - turns.clientHeight < 24;
  const cancelable = state.own.includes(idOf(request)) ? idOf(request) : state.own[0];
  const cancelText = cancelable === idOf(request) ? "Cancel" : "Cancel my request";
  fill(
    byId("debate-buttons"),
    state.isPinned && button("Follow the node", null, () => pin(null)),
    cancelable && button(cancelText, null, () => cancel(cancelable)),
  );
  fill(byId("asked-as"), request ? originOf(request) : "Debate");
  fill(byId("question"), request?.decision.question);
  if (!request) {
    fill(turns, line("Nothing has been asked yet. The next question appears here, whoever asks it.", "muted"));
    return fill(byId("decision"));
  }
  const { decision, stage } = request;
  const { objects = [], sightings = [] } = resultOf(request);
  const waiting = stage && line(`${decision.strategy === "recall" ? "Searching" : capital(stage)}… ${decision.usage.seconds.toFixed(0)} s`, "muted");
  fill(turns, ...decision.turns.map(turnOf), ...objects.map(objectOf), ...sightings.map(sightingOf), waiting);
  turns.hidden = false; // even if it is empty, it keeps the Decision at the bottom
  fill(byId("decision"), ...(stage ? [] : conclusionOf(decision)));
  byId("decision").className = gradeOf(decision);
  if (isAtTheEnd) turns.scrollTop = turns.scrollHeight;
}

const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

function originOf({ name, is_look, stage, decision }) {
  const when = stage ? "In flight" : decision.decided_at.sec ? `Decided at ${timeOf(decision.decided_at)}` : "Ended";
  return [when, is_look && "a watch's look", name, decision.strategy].filter(Boolean).join(" · ");
}

function turnOf({ agent, step, round, text, answer, regions }) {
  const did = element("span", { className: "muted" }, step === "challenge" ? `challenge, round ${round}` : step);
  const labels = [...new Set(regions.map(({ label }) => label))];
  return element(
    "article",
    { className: agent },
    element("h3", {}, speaker(agent), did, answer && tag(answer)),
    text !== answer && line(text),
    labels.length > 0 && element("div", { className: "regions" }, ...labels.map((label) => tag(label))),
  );
}

const metres = (numbers, frame) => `${numbers.map((number) => number.toFixed(2)).join(", ")} m in ${frame}`;

function objectOf({ label, confidence, has_position, position }) {
  const facts = [confidence !== null && `score ${confidence.toFixed(2)}`, has_position && `at ${metres(Object.values(position.point), position.header.frame_id)}`];
  return element("article", {}, element("h3", {}, label), line(facts.filter(Boolean).join(", ")));
}

function sightingOf({ camera, first_seen, last_seen, pose }, index) {
  const place = pose ? ` The robot was at ${metres(pose.position, pose.header.frame_id)}.` : "";
  const times = `From ${timeOf(first_seen)} to ${timeOf(last_seen)}, with the camera ${camera}.`;
  return element("article", {}, element("h3", {}, `Sighting ${index + 1}`), line(times + place));
}

function conclusionOf(decision) {
  const { status, confidence, calibrated, best_guess, message, cut_short, fallback, usage } = decision;
  const isFailure = !["answered", "unsure", "canceled"].includes(status);
  const facts = [
    status === "unsure" && best_guess && `best guess: ${best_guess}`,
    confidence !== null && `${percent(confidence)} confident${calibrated ? "" : " (not calibrated)"}`,
    cut_short && "cut short",
    fallback && "fallback model",
    `${usage.seconds.toFixed(1)} s`,
  ];
  const verdict = element("b", {}, isFailure ? `No answer: ${verdictOf(decision)}` : verdictOf(decision));
  return [element("p", { className: "verdict" }, verdict, element("span", {}, facts.filter(Boolean).join(" · "))), line(message)];
}
