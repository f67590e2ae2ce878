// The page fetches what it shows. Nothing is pushed to it, so a slow browser only sees fewer updates.

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Each step begins when the last has ended. A hidden tab asks for nothing. */
export async function repeat(step, pauseMs) {
  for (;;) {
    const began = performance.now();
    if (!document.hidden) await step().catch(reportError);
    await sleep(Math.max(pauseMs, Math.min(performance.now() - began, 1000))); // a busy node is asked less often
  }
}

/** A picture from the server, decoded and in the form that a Pane shows. */
export async function decoded({ image: src, rotation = 0, ...rest }, alt) {
  const image = Object.assign(new Image(), { src, alt, draggable: false });
  await image.decode();
  return { ...rest, image, rotation, width: image.naturalWidth, height: image.naturalHeight };
}
