// What the page says in passing, and what it says when it cannot go on.

import { h, put } from "./dom.js";

const [element, trouble] = ["toast", "trouble"].map((id) => document.getElementById(id));
let timer;

export function toast(text, kind = "done") {
  element.textContent = text;
  element.className = kind;
  clearTimeout(timer);
  timer = setTimeout(() => (element.className = ""), kind === "error" ? 12000 : 2500);
}

export const report = (error) => toast(error.message, "error");
export const isInTrouble = () => trouble.hasChildNodes();
export const clearTrouble = () => put(trouble);

export function showTrouble({ message }) {
  if (trouble.querySelector(".warning")?.textContent === message) return;
  element.className = "";
  put(trouble, h("section.card",
    h("h1", "The review cannot go on"),
    h("p.warning", message),
    h("p.quiet", "Nothing is lost. If a file is at fault, mend it and save it, and this page goes on by itself.")));
}
