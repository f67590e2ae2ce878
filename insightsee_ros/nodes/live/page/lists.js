// Below the pictures: the open and recent requests, the watches and the node's health.

import { byId, element, fill, tag } from "./dom.js";
import { pin, state } from "./state.js";
import { timeOf, verdictTag } from "./words.js";

const LEVELS = { ok: "ok", warning: "doubt", error: "bad" };
const rows = (id, made, ifNone) => fill(byId(id), ...(made.length ? made : [element("p", { className: "muted" }, ifNone)]));
const note = (text) => text && element("small", {}, text);

export function showLists() {
  const requests = [...state.ended, ...state.open].filter((request) => !request.is_look);
  rows("recent", requests.reverse().map((request) => requestRow(request, request.number === state.shown?.number)), "None yet.");
  rows("watches", state.watches.map(watchRow), "The node has no watch.");
  const worstFirst = ["error", "warning", "ok"].flatMap((level) => state.health.filter((own) => own.level === level));
  rows("health", worstFirst.map(healthRow), "No report yet.");
}

function requestRow(request, isShown) {
  const { question, decided_at } = request.decision;
  const when = element("span", { className: "muted" }, request.stage ? "now " : `${timeOf(decided_at)} `);
  const properties = { className: "row", ariaCurrent: String(isShown), title: question, onclick: () => pin(request) };
  return element("button", properties, element("span", {}, when, question), verdictTag(request.decision));
}

function watchRow({ name, is_declared, question, until, decision }) {
  const asked = `${decision.question || question}${until && ` Until: ${until}.`}`;
  const title = element("span", {}, is_declared ? name : "A client's goal");
  return element("div", { className: "row" }, title, verdictTag(decision), note(asked), decision.status !== "answered" && note(decision.message));
}

function healthRow({ part, level, message }) {
  const isBrief = message.length <= 16;
  return element("div", { className: "row" }, element("span", {}, part), tag(isBrief ? message : level, LEVELS[level]), !isBrief && note(message));
}
