// Progress, failures and notices, and the dialog at the end.

import { call } from "./http.js";
import { button, byId, counted, element, fill } from "./dom.js";
import { formOf, isLabelled, needsWork, store } from "./store.js";
import { unsavedKeys } from "./unsaved.js";

/** A failed save stays on the screen until a save succeeds. */
export const failures = { save: "", connection: "" };

export function showProgress() {
  const rows = [...store.rows.values()];
  const labelled = rows.filter(isLabelled);
  const toCheck = labelled.filter(needsWork).length;
  Object.assign(byId("progress-bar"), { max: rows.length || 1, value: labelled.length });
  const text = `${labelled.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")} labelled`;
  byId("progress-text").textContent = toCheck ? `${text}, ${toCheck.toLocaleString("en")} to check` : text;
}

/** Say which answers to the row's question have too few examples for `insightsee teach`. */
export function showExamples(row) {
  const scenes = new Map((row ? formOf(row).options : []).map((option) => [option, []]));
  for (const { key, form, label } of store.rows.values()) if (form === row?.form) scenes.get(label)?.push(store.groups.get(key) ?? key);
  const { examples, scenes: leastScenes } = store.enough;
  const lacking = [...scenes].flatMap(([option, own]) => {
    if (own.length < examples) return `${option} (${own.length} of ${examples})`;
    return new Set(own).size < leastScenes ? `${option} (all ${own.length} are near-duplicates)` : [];
  });
  const counts = [...scenes].map(([option, own]) => `${option} (${own.length})`);
  const text = lacking.length ? `Too few examples to teach: ${lacking.join(", ")}` : `Examples: ${counts.join(", ")}`;
  fill(Object.assign(byId("examples"), { title: text, className: lacking.length ? "lacking" : "" }), scenes.size > 0 && text);
}

/** `left` has the keys of the rows whose unsaved work is not on the screen. */
export function showMessages(left, { act, dismiss, open, discard }) {
  const comparing = store.waiting ? `Looking for near-duplicates in ${counted(store.waiting, "more picture")}. ` : "";
  byId("saved").textContent = store.file ? `${comparing}Labels are saved in ${store.file}` : "";
  const error = failures.save ? `Not saved. ${failures.save}` : failures.connection || store.trouble;
  const line = (text, ...buttons) => element("p", {}, element("span", {}, text), ...buttons.map(([name, run]) => button(name, "", run)));
  fill(
    byId("messages"),
    error && element("p", { className: "error" }, error),
    left.length > 0 && line(notSaved(left), ["Show", () => open(left[0])], ["Discard", discard]),
    ...store.notices.map((notice) => line(notice.text, [notice.button, () => act(notice)], ["Close", () => dismiss(notice)])),
  );
  showWhetherSaved();
}

const notSaved = (keys) => `Your work on ${keys.length > 1 ? counted(keys.length, "row") : store.rows.get(keys[0]).name} is not saved.`;

function showWhetherSaved() {
  const keys = unsavedKeys();
  const problem = keys.length ? notSaved(keys) : failures.save && `The last change was not saved. ${failures.save}`;
  const textContent = problem || "Every label is saved. Stop the review with Ctrl-C in its terminal, and run the command there.";
  Object.assign(byId("finish-saved"), { textContent, className: problem ? "error" : "muted" });
}

/** `skipped` is how many rows still need work, and `resume` goes to the first of them. */
export async function showFinish(skipped, resume) {
  const { summary, commands } = await call("next");
  const dialog = byId("finish");
  const goBack = () => {
    dialog.close();
    resume();
  };
  const isFiltered = !skipped && [...store.rows.values()].some(needsWork);
  byId("finish-title").textContent = skipped ? `${counted(skipped, "row")} still to do` : isFiltered ? "Done with this filter" : "All done";
  fill(byId("finish-summary"), element("span", {}, summary), skipped > 0 && button("Go to the first", "", goBack));
  byId("finish-commands").replaceChildren(...commands.flatMap(commandOf));
  showWhetherSaved();
  if (!dialog.open) dialog.showModal();
}

function commandOf({ purpose, command }) {
  const code = element("code", {}, ...command.split(/(?<= )/).flatMap((word) => [element("span", {}, word), element("wbr")]));
  const copy = button("Copy", "", async () => {
    getSelection().selectAllChildren(code); // on another computer the page has no clipboard, but Ctrl-C works
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(command);
    copy.textContent = "Copied";
  });
  return [element("h3", {}, purpose), element("div", { className: "command" }, code, copy)];
}
