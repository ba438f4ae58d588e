// A row's image over the whole window. The wheel or + and − zoom, and dragging or the arrows move it.

import { pictureOf } from "./api.js";
import { open } from "./dialogs.js";
import { h } from "./dom.js";

const LONGEST_SIDE = 8192;
const [STEP, MOST_ZOOM] = [1.5, 32];

export function magnify(row) {
  const image = h("img", { src: pictureOf(row, LONGEST_SIDE), alt: "", draggable: "false" });
  const frame = h("div.frame", { tabindex: 0 }, image);
  const hint = h("small");
  const dialog = h("dialog.zoom", frame, h("div.toolbar", hint, h("span.spring"),
    h("button", { onclick: () => zoom(1 / STEP) }, "−"),
    h("button", { onclick: () => zoom(STEP) }, "+"),
    h("button", { onclick: () => dialog.close() }, "Close", h("kbd", "Esc"))));
  let scale = 1;

  /** The point at (x, y) in the frame stays where it is. */
  function zoom(factor, x = frame.clientWidth / 2, y = frame.clientHeight / 2) {
    const [old, left, top] = [scale, frame.scrollLeft, frame.scrollTop];
    scale = Math.max(1, Math.min(scale * factor, MOST_ZOOM));
    image.style.width = image.style.height = `${100 * scale}%`;
    frame.scrollTo(((left + x) * scale) / old - x, ((top + y) * scale) / old - y);
  }

  image.addEventListener("load", () => {
    hint.textContent = `${image.naturalWidth} × ${image.naturalHeight} pixels. Scroll to zoom, and drag to move.`;
  });
  frame.addEventListener("wheel", (event) => {
    event.preventDefault();
    const { left, top } = frame.getBoundingClientRect();
    zoom(STEP ** (-event.deltaY / 100), event.clientX - left, event.clientY - top);
  });
  frame.addEventListener("pointermove", (event) => event.buttons && frame.scrollBy(-event.movementX, -event.movementY));
  dialog.addEventListener("keydown", (event) => {
    event.stopPropagation();
    if (event.key === "m") dialog.close();
    zoom({ "+": STEP, "=": STEP, "-": 1 / STEP }[event.key] ?? 1);
  });
  open(dialog);
}
