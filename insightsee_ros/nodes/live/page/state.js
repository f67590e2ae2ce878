// What the page knows of the node, and which request it shows.

const KEPT = 60;
const KEPT_RESULTS = 6;
// For how long a Decision stays in view: the operator's own, anyone else's, and either if only a watch's look follows.
const [OWN_MS, READING_MS, BEFORE_A_LOOK_MS] = [6000, 2500, 10_000];
const MISSED = "Its result is not known. The node may have restarted.";

export const state = { node: "", cursor: 0, open: [], ended: [], own: [], watches: [], health: [], shown: null, isPinned: false };
const results = new Map(); // the objects and sightings that only the caller gets
const listeners = [];
let [isOwn, endedAt] = [false, -Infinity];
let unseen = null; // the newest Decision, if it has not been in view

export const onChange = (listener) => listeners.push(listener);
export const idOf = (request) => request?.decision.request_id;
export const resultOf = (request) => results.get(idOf(request)) ?? {};
const isAsked = (request) => !request.is_look;

function show(request) {
  if (request && !request.stage && (request.number !== state.shown?.number || state.shown.stage)) endedAt = performance.now();
  if (request && idOf(request) === idOf(unseen)) unseen = null;
  state.shown = request;
  listeners.forEach((listener) => listener());
}

export function takeActivity({ node, cursor, open_requests, ended_requests, own, watches, health }) {
  const all = [...state.ended, ...ended_requests];
  const kept = new Set([...all.filter(isAsked).slice(-KEPT), ...all.filter((request) => request.is_look).slice(-KEPT)]);
  const open = open_requests.filter(({ number }) => !ended_requests.some((ended) => ended.number === number));
  Object.assign(state, { node, cursor, own, watches, health, open, ended: all.filter((request) => kept.has(request)) });
  unseen = ended_requests.findLast(isAsked) ?? unseen;
  const current = updated(state.shown);
  const next = state.isPinned ? current : following(current);
  isOwn &&= next === current;
  show(next);
}

/** The page's own request has no number until the node reports it. */
function updated(request) {
  if (!request || (request.number && !request.stage)) return request;
  const isIt = (other) => (request.number ? other.number === request.number : idOf(other) === idOf(request));
  const missed = { ...request, stage: "", decision: { ...request.decision, status: "lost", message: MISSED } };
  return state.open.find(isIt) ?? state.ended.find(isIt) ?? (request.number ? missed : request);
}

/** A request is followed to its end, and its Decision stays for a moment. A watch's look gives way to any other. */
function following(current) {
  const since = current && (current.stage || state.shown.stage) ? 0 : performance.now() - endedAt;
  const isImportant = current && isAsked(current);
  if (isImportant && since < (isOwn ? OWN_MS : READING_MS)) return current;
  const asked = state.open.find(isAsked) ?? unseen;
  if (asked) return asked;
  if (current && since < (isImportant ? BEFORE_A_LOOK_MS : READING_MS)) return current;
  const last = state.ended.at(-1);
  return state.open[0] ?? (last?.is_look ? last : current);
}

/** Show the page's own request from the moment at which it is sent, so that no earlier answer passes for its own. */
export function showSent(decision) {
  [state.isPinned, isOwn, unseen] = [false, true, null];
  show({ number: 0, name: "", is_look: false, stage: "sending", decision });
}

/** The result of the page's own request. Without a Decision, it was canceled, or the page's server has gone. */
export function takeResult(id, decision, message) {
  if (decision) results.set(id, decision);
  if (results.size > KEPT_RESULTS) results.delete(results.keys().next().value);
  const { shown } = state;
  if (idOf(shown) !== id || !shown.stage) return show(shown);
  show({ ...shown, stage: "", decision: decision ?? { ...shown.decision, status: message ? "lost" : "canceled", message } });
}

/** Keep this request in view. With null, the page follows the node again. */
export function pin(request) {
  [state.isPinned, isOwn] = [Boolean(request), false];
  show(request ?? state.open.find(isAsked) ?? state.ended.findLast(isAsked) ?? null);
}
