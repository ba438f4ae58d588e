import { forgetTypedAhead, keyCap } from "./commands.js";
import { clamp, flag, h, put } from "./dom.js";

const MOST_OPTIONS = 200;

export function open(dialog) {
  forgetTypedAhead();
  dialog.addEventListener("click", (event) => event.target === dialog && event.detail < 2 && dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

/** Those that match what was typed, with an exact match first and then those that start so. */
function matching(options, typed) {
  const rank = (option) => {
    const [text, wanted] = [option.toLowerCase(), typed.trim().toLowerCase()];
    return [option === typed, text === wanted, text.startsWith(wanted), text.includes(wanted)].indexOf(true);
  };
  return options.filter((option) => rank(option) >= 0).sort((a, b) => rank(a) - rank(b));
}

/** Resolves to one of the options, or to null if the person thinks better of it. */
export function pick(title, options, first, typed = "") {
  const ordered = options.includes(first) ? [...new Set([first, ...options])] : options;
  const input = h("input", { placeholder: `${title}…`, "aria-label": title, spellcheck: "false" });
  const list = h("ul", { role: "listbox" });
  const dialog = h("dialog.picker", input, list);
  input.value = typed;
  let [found, cursor] = [typed ? matching(ordered, typed) : ordered, 0];

  return new Promise((resolve) => {
    const choose = (option) => {
      resolve(option);
      dialog.close();
    };
    const draw = () => {
      const line = (option, at) =>
        h(`li${flag("current", at === cursor)}`, { role: "option", onclick: () => choose(option) }, option);
      put(list, found.length ? found.slice(0, MOST_OPTIONS).map(line) : h("li.quiet", "No match"));
      list.children[cursor].scrollIntoView({ block: "nearest" });
    };
    input.addEventListener("input", () => {
      [found, cursor] = [matching(ordered, input.value), 0];
      draw();
    });
    input.addEventListener("keydown", (event) => {
      event.stopPropagation();
      if (event.key === "Enter" && found.length) choose(found[cursor]);
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key] ?? 0;
      if (step || event.key === "Enter") event.preventDefault();
      cursor = clamp(cursor + step, Math.min(found.length, MOST_OPTIONS));
      draw();
    });
    dialog.addEventListener("close", () => resolve(null));
    open(dialog);
    draw();
  });
}

/** Resolves to what was typed, or to null. */
export function askFor(title, value = "") {
  const input = h("input", { placeholder: `${title}…`, "aria-label": title, spellcheck: "false", value });
  const dialog = h("dialog.picker", input);
  return new Promise((resolve) => {
    input.addEventListener("keydown", (event) => {
      event.stopPropagation();
      if (event.key !== "Enter") return;
      event.preventDefault();
      resolve(input.value.trim());
      dialog.close();
    });
    dialog.addEventListener("close", () => resolve(null));
    open(dialog);
    input.select();
  });
}

export function showKeys(groups) {
  const line = (command) => [h("dt", keyCap(command)), h("dd", command.help ?? command.label)];
  const group = ([title, commands]) =>
    commands.length > 0 && h("section", h("h2", title), h("dl", commands.map(line)));
  open(h("dialog.keys", h("div", Object.entries(groups).map(group))));
}
