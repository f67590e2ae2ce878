// What stands beside the large picture: the model's answer, its debate, near-duplicates and the latest labels.

import { thumbnailAddress } from "./details.js";
import { actionButton } from "./controls.js";
import { byId, counted, element, fill, percent, speaker, tag } from "./dom.js";
import { CANNOT_TELL, formOf, nearDuplicates, store } from "./store.js";

const THUMBNAILS = 6;

export function labelTag(row) {
  if (!row.label || row.problem) return row.problem && tag(row.label, "bad");
  if (row.label === CANNOT_TELL) return tag(row.label);
  const { kind, options } = formOf(row);
  const text = kind === "boxes" ? boxCount(JSON.parse(row.label)) : row.label;
  return tag(text, `label colour-${Math.max(options.indexOf(row.label), 0) % 6}`);
}

export const boxCount = ({ length }) => (length === 1 ? "1 box" : length ? `${length} boxes` : "none");

export function showModel(debates, accept, isOfBoxes) {
  const verdictOf = ({ status, answer }) => (status !== "answered" ? status.replaceAll("_", " ") : isOfBoxes ? `${answer} found` : answer);
  const [first, ...others] = debates;
  if (!first) return ["model", "debate"].forEach((id) => fill(byId(id)));
  const guess = first.best_guess && !first.answer && element("span", {}, `best guess: ${first.best_guess}`);
  const confidence = first.confidence !== null && element("small", {}, `${percent(first.confidence)} confident`);
  fill(
    byId("model"),
    element("h2", { title: first.model }, "The model", element("span", {}, first.answered_by || first.strategy)),
    element("p", { className: "verdict" }, element("b", {}, verdictOf(first)), guess, confidence),
    first.message && element("p", { className: "muted" }, first.message),
    accept && actionButton(accept),
  );
  const more = (debate) => element("details", {}, element("summary", {}, `${debate.strategy}: ${verdictOf(debate)}`), ...debate.turns.map(turnOf));
  fill(byId("debate"), (first.turns.length > 0 || others.length > 0) && element("h2", {}, "Debate"), ...first.turns.map(turnOf), ...others.map(more));
}

function turnOf({ agent, text, answer }) {
  return element("article", {}, element("h3", {}, speaker(agent), answer && tag(answer)), text !== answer && element("p", {}, text));
}

export function showSimilar(row, open, selectAll) {
  const others = row ? nearDuplicates(row.key).filter((key) => key !== row.key) : [];
  if (!others.length) return fill(byId("similar"));
  const heading = element("h2", {}, counted(others.length, "near-duplicate"), actionButton(selectAll));
  fill(byId("similar"), heading, strip(others.slice(0, THUMBNAILS / 2), open));
}

export function showRecent(open) {
  const latest = store.saves.slice(-THUMBNAILS).flatMap(({ edits }) => edits).map(([key]) => key).reverse();
  const keys = [...new Set(latest)].filter((key) => store.rows.has(key)).slice(0, THUMBNAILS);
  const hint = element("p", { className: "muted" }, "Each label is saved at once, and then the next picture comes.");
  fill(byId("recent"), element("h2", {}, "Your last labels"), keys.length ? strip(keys, open) : hint);
}

export const thumbnail = (key) => element("img", { src: thumbnailAddress(key), alt: store.rows.get(key).name, draggable: false });

function strip(keys, open) {
  const cell = (key) => element("button", { className: "cell", onclick: () => open(key) }, thumbnail(key), labelTag(store.rows.get(key)));
  return element("div", { className: "strip" }, ...keys.map(cell));
}
