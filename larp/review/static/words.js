export const commas = (count) => count.toLocaleString("en");
export const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
export const counted = (count, noun) => `${commas(count)} ${noun}${count === 1 ? "" : "s"}`;
export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

/** What a line of overrides.csv says. */
export function gist({ decision, new_label, promoted, weight_steps }) {
  const parts = [new_label ? `relabel as “${new_label}”` : decision, promoted && "promote", weight_steps && `weight ${signed(weight_steps, 0)}`];
  return parts.filter(Boolean).join(", ") || "withdraw";
}

export function signed(number, digits) {
  const text = Math.abs(number).toFixed(digits);
  return Number(text) ? `${number < 0 ? "−" : "+"}${text}` : text;
}
