// The pictures and details of rows, loaded ahead.

import { address, call } from "./http.js";

const PRELOADED_ROWS = 12;

const rowPath = (key) => `rows/${encodeURIComponent(key)}`;

export const thumbnailAddress = (key) => address(`${rowPath(key)}/thumbnail.jpg`);

const loaded = new Map();

/** A row's details, with each picture decoded and ready to be shown. It never rejects: a failure is in `error`. */
export function loadDetails(row) {
  const name = JSON.stringify([row.key, row.answers.map(({ status, answer }) => [status, answer])]);
  const promise = loaded.get(name) ?? fetchDetails(row.key).catch((error) => ({ error: error.message, pictures: [], debates: [] }));
  loaded.delete(name);
  loaded.set(name, promise);
  if (loaded.size > PRELOADED_ROWS) loaded.delete(loaded.keys().next().value);
  promise.then((details) => details.error && loaded.delete(name));
  return promise;
}

async function fetchDetails(key) {
  const details = await call(rowPath(key));
  await Promise.all(
    details.pictures.map((picture, index) => {
      const src = address(`${rowPath(key)}/${index}.jpg`);
      picture.image = Object.assign(new Image(), { src, alt: "The picture to label", draggable: false });
      return picture.image.decode();
    }),
  );
  return details;
}
