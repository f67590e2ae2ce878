// One large picture at a time.

import { loadDetails } from "./details.js";
import { isTyped, labelActions, showControls } from "./controls.js";
import { byId, fill, setBusy } from "./dom.js";
import { answerFilter } from "./filters.js";
import { showExamples } from "./messages.js";
import { currentRow, markSeen, moveTo, position, queue, upcoming } from "./queue.js";
import { boxCount, showModel, showRecent, showSimilar } from "./side.js";
import { redraw, showFound, showPictures, toggleZoom } from "./stage.js";
import { CANNOT_TELL, formOf, isChangedElsewhere, isDoneElsewhere, isLabelled, needsWork, store } from "./store.js";
import { addDraft, draftOf, undoDraft } from "./unsaved.js";

const PRELOADED = 3;
const REASONS = {
  UNSURE: "The model was unsure",
  UNSURE_BUT_LABELLED: "The model was unsure",
  DISAGREES: "Model and label disagree",
};

/** After such a row, the page goes on to the next one that needs work. After any other, it goes to the very next. */
const isAmongWork = (row) => needsWork(row) || isDoneElsewhere(row);

/** `page` has what the views share: save, undoAction, open, openNearDuplicates, finish and tell. */
export function singleView(page) {
  /** What is on the screen. A label always goes to this row, even while the next one is still loading. */
  let shown = null;

  async function show() {
    const row = currentRow();
    if (row?.key !== shown?.row?.key || !shown) setBusy("picture", true);
    const details = row ? await loadDetails(row) : { error: "No row passes the filters.", pictures: [], debates: [] };
    if (row?.key !== queue.key || page.view !== view) return;
    const latest = currentRow();
    const isSameRow = latest && shown?.row?.key === latest.key;
    if (!isSameRow || shown.details !== details) {
      byId("side").scrollTop = 0;
      shown = { ...(isSameRow && shown), details, drawing: latest && formOf(latest).kind === "boxes" ? drawingFor(latest) : null };
      showPictures(details, shown.drawing);
    }
    // A label that arrives from elsewhere while the picture is on the screen is not one that the person chose to replace.
    if (latest && !(isSameRow && isChangedElsewhere(latest))) shown.label = latest.label;
    shown.row = latest;
    draw();
    page.tell();
    setBusy("picture", false);
    if (!latest) return;
    markSeen([latest.key]);
    const next = upcoming(PRELOADED, needsWork(latest));
    requestAnimationFrame(() => setTimeout(() => next.forEach(loadDetails))); // after this picture is painted
  }

  function drawingFor({ key }) {
    const onChange = (boxes) => {
      addDraft(key, JSON.stringify(boxes));
      shown.isDrawnOn = true;
      draw();
    };
    return { onChange };
  }

  function give(label) {
    const seen = shown;
    const { row, details, label: before } = seen;
    if (row.key !== queue.key || (details.error && label)) return;
    const onlyWork = isAmongWork(row);
    const onConflict = () => {
      seen.label = store.rows.get(row.key)?.label; // the person has now been told of it
      if (onlyWork && row.key === queue.key) goOn(true);
    };
    page.save([[row.key, before, label]], () => label && goOn(onlyWork), onConflict);
  }

  function goOn(onlyWork) {
    const [next] = upcoming(1, onlyWork);
    if (next) moveTo(next.key);
    else page.finish();
  }

  function step(by) {
    moveTo(queue.keys[position() + by] ?? queue.key);
    show();
  }

  function skip() {
    goOn(isAmongWork(currentRow()));
    show();
  }

  /** A guess cannot be accepted, because the model was unsure for a reason, such as a covered view. */
  function acceptAction(debate, drawing, hasOwnWork) {
    if (debate?.status !== "answered") return null;
    const { answer, boxes } = debate;
    const action = (text, run) => ({ text, keys: hasOwnWork ? [] : ["Enter"], run, className: "accept" });
    if (!drawing) return action("Accept this answer", () => give(answer));
    if (boxes.length === Number(answer)) return action("Accept this answer", () => give(JSON.stringify(boxes)));
    // A run keeps only the best box, and a label must have them all.
    return boxes.length > 0 && action("Start from its best box", () => drawing.onChange(boxes));
  }

  /** Undo takes back the steps of a drawing first. Ctrl+Z stops there, so pressing it too often erases no saved label. */
  function undoAction({ row, drawing, isDrawnOn }) {
    const ofTheSave = { ...page.undoAction(), ...(isDrawnOn && { keys: ["u"] }) };
    const run = () => {
      undoDraft(row.key);
      shown.isDrawnOn = true;
      draw();
    };
    return drawing?.isChanged ? { text: "Undo", keys: ["u", "Ctrl+z"], run } : ofTheSave;
  }

  function boxActions({ boxes, onChange }) {
    const disabled = !boxes.length;
    const text = disabled ? "Drag to draw a box" : `Save ${boxCount(boxes)}`;
    return {
      save: { text, keys: disabled ? [] : ["Enter"], run: () => give(JSON.stringify(boxes)), disabled, className: "answer" },
      removeLast: { keys: ["Backspace"], run: () => onChange(boxes.slice(0, -1)), disabled },
    };
  }

  function draw() {
    const { row, details, drawing } = shown;
    const debates = [...new Set([...details.debates.filter(answerFilter()), ...details.debates])];
    const draft = draftOf(row?.key);
    if (drawing) {
      const label = draft ?? (isLabelled(row) && row.label.startsWith("[") ? row.label : "[]");
      const now = { boxes: JSON.parse(label), suggested: debates[0]?.boxes ?? [] };
      const isSame = JSON.stringify([now.boxes, now.suggested]) === JSON.stringify([drawing.boxes, drawing.suggested]);
      drawing.isChanged = draft !== undefined;
      if (!isSame) {
        Object.assign(drawing, now);
        redraw();
      }
    } else showFound(debates[0]?.boxes ?? []);
    const form = row && formOf(row);
    const text = row && isTyped(form) ? (draft ?? textOf(row)) : "";
    const accept = row && acceptAction(debates[0], drawing, Boolean(text || drawing?.boxes.length || drawing?.isChanged));
    const selectAll = { text: "Label all", keys: ["d"], run: () => page.openNearDuplicates() };
    showModel(debates, accept, Boolean(drawing));
    showSimilar(row, page.open, selectAll);
    showRecent(page.open);
    drawHeading(row, details);
    showExamples(row);
    if (!row) return showControls({});
    const boxes = drawing && boxActions(drawing);
    const canKeep = isLabelled(row) && needsWork(row) && !details.error;
    const onInput = (typed) => addDraft(row.key, typed);
    showControls({
      answers: [...(boxes ? [boxes.save] : []), ...labelActions(form, row.label, give, Boolean(details.error))],
      typing: !details.error && { form, text, give, onInput, subject: `${row.key} ${shown.label} ${store.saves.length}` },
      moves: [
        ...(canKeep ? [{ text: "Keep label", keys: ["k"], run: () => give(row.label) }] : []),
        ...(row.label ? [{ text: "Remove", keys: ["Delete"], run: () => give("") }] : []),
        undoAction(shown),
        { text: "Back", keys: ["ArrowLeft"], run: () => step(-1), disabled: position() === 0 },
        { text: "Skip", keys: ["s", " "], run: skip },
      ],
      unlisted: [
        ...[accept, boxes?.removeLast].filter(Boolean),
        selectAll,
        { keys: ["ArrowRight"], run: () => step(1) },
        { keys: ["z"], run: toggleZoom },
      ],
    });
  }

  function bookmark() {
    const { key } = queue;
    return () => store.rows.has(key) && moveTo(key);
  }

  const view = { show, bookmark, leave: () => (shown = null) };
  return view;
}

/** A label that has a button of its own is not shown in the text field. */
const textOf = (row) => (row.label === CANNOT_TELL || (formOf(row).kind === "count" && row.label.length < 2) ? "" : row.label);

function drawHeading(row, details) {
  const form = row && formOf(row);
  byId("question").textContent = !row ? "Nothing to show" : form.kind === "boxes" ? `Draw a box around each: ${form.text}` : form.text;
  fill(byId("reason"), row?.problem ? "The label is not valid" : row && isDoneElsewhere(row) ? "Labelled elsewhere" : REASONS[row?.need]);
  const range = details.frames > 1 && `The label holds for all ${details.frames} frames of this time range.`;
  fill(byId("context"), [row?.problem, range, details.context, form?.hint].filter(Boolean).join(" "));
  byId("position").textContent = row ? `${(position() + 1).toLocaleString("en")} of ${queue.keys.length.toLocaleString("en")}` : "";
  const time = row?.time != null && (store.hasClockTimes ? new Date(1000 * row.time).toLocaleString() : `${row.time} s`);
  byId("row-name").textContent = [row?.name, time].filter(Boolean).join(" · ");
}
