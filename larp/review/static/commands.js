// A command is {key, label, run}, and perhaps how its key is `shown`. A key and a button share it.
// One that `repeats` runs again on the second click of a double click. One that `accepts` other keys
// is given the key.

import { h } from "./dom.js";
import { report } from "./toast.js";

let last = Promise.resolve();
let era = 0;

/** Forget what was typed ahead: it was meant for a dialog, or counted on something that failed. */
export const forgetTypedAhead = () => era++;

/** Run one thing after another, so that fast typing never acts on a row that has moved on. */
export function inTurn(run) {
  const askedIn = era;
  const fail = (error) => {
    forgetTypedAhead();
    report(error);
  };
  last = last.then(() => askedIn === era && run()).catch(fail);
  return last;
}

export const keyCap = (command) => h("kbd", command.shown ?? command.key.toUpperCase());

export const commandFor = (key, commands) =>
  commands.find((each) => each.key === key || each.also === key || each.accepts?.(key));

export function button(command, { kind = "plain", label = command.label, disabled = false } = {}) {
  const onclick = (event) => {
    if (event.detail) event.currentTarget.blur(); // or a later Enter would press it again
    // After the first click the button is about the next row, which nobody has seen.
    if (event.detail < 2 || command.repeats) inTurn(command.run);
  };
  const cap = command.key && keyCap(command);
  return h(`button.${kind}`, { onclick, disabled }, h("span", { title: label }, label), cap);
}

export function listen(commands) {
  document.addEventListener("keydown", (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const command = commandFor(key, commands());
    const isShortcut = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
    if (!command || isShortcut || belongsToControl(event)) return;
    event.preventDefault();
    // A key that is held down may move, but must not decide rows unseen.
    if (!event.repeat || key.startsWith("Arrow")) inTurn(() => command.run(event.key));
  });
}

function belongsToControl({ target, key }) {
  const presses = target.matches("button, a") && (key === "Enter" || key === " ");
  return presses || target.matches("select") || document.querySelector("dialog[open]");
}
