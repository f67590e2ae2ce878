// What the page knows of the node, and which request it shows.

const KEPT = 60;
const READING_MS = 10_000; // for so long, a Decision stays in view unless a more important request comes

export const state = { node: "", cursor: 0, open: [], ended: [], own: [], watches: [], health: [], chosen: null };
const results = new Map(); // the objects and sightings that only the caller gets
const listeners = [];
let kept = { id: null, until: 0 };

export const onChange = (listener) => listeners.push(listener);
const changed = () => listeners.forEach((listener) => listener());
export const idOf = (request) => request?.decision.request_id;

export function takeActivity({ node, cursor, open_requests, ended_requests, own, watches, health }) {
  const endedIds = new Set(ended_requests.map(idOf));
  const all = [...state.ended, ...ended_requests];
  const isRecent = (request) => all.filter((other) => other.is_look === request.is_look).slice(-KEPT).includes(request);
  const open = open_requests.filter((request) => !endedIds.has(idOf(request)));
  Object.assign(state, { node, cursor, own, watches, health, open, ended: ended_requests.length ? all.filter(isRecent) : all });
  const isOwnInView = kept.id && (own.includes(kept.id) || kept.until > performance.now());
  if (endedIds.has(kept.id)) keepInView(kept.id);
  else if (!isOwnInView && ended_requests.some((request) => !request.is_look)) keepInView(null);
  changed();
}

export function takeResult(decision) {
  results.set(decision.request_id, decision);
  if (results.size > KEPT / 10) results.delete(results.keys().next().value);
  changed();
}

export const resultOf = (request) => results.get(idOf(request)) ?? {};

/** With null, any request but a watch's look may take the view. */
export function keepInView(id) {
  kept = { id, until: performance.now() + READING_MS };
}

/** Show this request until another is chosen. With null, the page follows the node again. */
export function choose(request) {
  state.chosen = request;
  if (!request) kept = { id: null, until: 0 };
  changed();
}

/** The operator's choice, or their own question, or else the newest one. A watch's look gives way to all of them. */
export function shownRequest() {
  const withId = (id) => state.open.find((one) => idOf(one) === id) ?? state.ended.findLast((one) => idOf(one) === id);
  if (state.chosen) return state.chosen.stage ? (state.chosen = withId(idOf(state.chosen)) ?? state.chosen) : state.chosen;
  const own = kept.id && withId(kept.id);
  const isKept = kept.until > performance.now();
  if (own && (own.stage || isKept)) return own;
  const isAsked = (request) => !request.is_look;
  return state.open.find(isAsked) || (isKept && state.ended.findLast(isAsked)) || state.open[0] || state.ended.at(-1);
}
