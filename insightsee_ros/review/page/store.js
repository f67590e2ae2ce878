// This tab's copy of the rows. Only the server's replies change it, so it never shows a label that is not on disk.

import { call } from "./http.js";

export const CANNOT_TELL = "cannot tell";

export const store = {
  version: 0,
  orderVersion: 0,
  rows: new Map(),
  forms: {},
  /** The keys, the most useful first. */
  order: [],
  /** For each key that has near-duplicates, the keys of its group. */
  groups: new Map(),
  /** The saves of this tab that can be undone, the latest last. Each has a `place`, and `edits` as [key, before, after]. */
  saves: [],
  notices: [],
  onChange: () => {},
};

/** The label that each row had when this tab first saw it, or that this tab has given it since. */
const ownLabels = new Map();

export const needsWork = (row) => row.need !== "NONE";
export const isLabelled = (row) => Boolean(row.label) && !row.problem;
export const isChangedElsewhere = (row) => row.label !== ownLabels.get(row.key);
export const isDoneElsewhere = (row) => isChangedElsewhere(row) && !needsWork(row);
export const formOf = (row) => store.forms[row.form];
export const nearDuplicates = (key) => (store.groups.get(key) ?? [key]).filter((other) => store.rows.has(other));

export const refresh = () => exchange("changes", { query: { orderSince: store.orderVersion } });
export const dismiss = (notice) => exchange(`notices/${notice.id}`, { method: "DELETE" });

export async function save(edits, place) {
  // The server says what has changed. It may spell a label differently, and another tab may have given the same one.
  store.saves.push({ place, edits: await exchange("labels", { method: "POST", body: { edits } }) });
}

/** Returns the place of the save that was taken back. */
export async function undo() {
  const edits = store.saves.at(-1).edits.map(([key, before, after]) => [key, after, before]);
  try {
    await exchange("labels", { method: "POST", body: { edits, cause: "undo" } });
    return store.saves.pop().place;
  } catch (error) {
    await refresh();
    if (edits.some(([key, label]) => store.rows.get(key)?.label !== label)) store.saves.pop(); // it can never succeed
    throw error;
  }
}

async function exchange(path, options = {}) {
  const { saved = [], rows, removed, forms, order, nearDuplicates, ...rest } = await call(path, { ...options, query: { since: store.version, ...options.query } });
  for (const [key, , label] of saved) ownLabels.set(key, label);
  for (const { key, label } of rows) if (!ownLabels.has(key)) ownLabels.set(key, label);
  if (rest.version < store.version) return saved; // a later reply has overtaken this one
  Object.assign(store, rest);
  Object.assign(store.forms, forms);
  for (const row of rows) store.rows.set(row.key, row);
  for (const key of removed) store.rows.delete(key);
  if (order) {
    store.order = order;
    store.groups = new Map(nearDuplicates.flatMap((group) => group.map((key) => [key, group])));
  }
  const hasNewOrder = Boolean(order) || removed.length > 0;
  store.onChange({ hasNewOrder, hasNewRows: hasNewOrder || rows.length > 0 });
  return saved;
}
