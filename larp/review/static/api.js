// A reloaded tab keeps its name, and so its Undo. A duplicated one finds none stored, and gets its own.
const tab = sessionStorage.getItem("tab") ?? crypto.randomUUID();
sessionStorage.removeItem("tab");
addEventListener("pagehide", () => sessionStorage.setItem("tab", tab));

export async function ask(path, body) {
  const headers = { "Content-Type": "application/json", "X-Tab": tab };
  const request = { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) };
  const response = await fetch(`/api/${path}`, request).catch(() => {
    throw new Error("larp review has stopped. All that this page confirmed is saved.");
  });
  if (response.status === 403) throw new Error(await response.text());
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.error ?? "larp failed. Its terminal says why.");
  return answer;
}

/** The version that the page shows. It is filled anew when the page turns to a later one. */
export const about = await ask("about");
export const get = (path) => ask(`${about.release}/${path}`);
export const post = (path, body = {}) => ask(`${about.release}/${path}`, body);

/** The spot check's rows go by their turns, `within` its draw. */
export const pictureOf = ({ position, within = "" }, side) =>
  `/api/${about.release}/${within}${side ? `pictures/${position}?side=${side}` : `thumbnails/${position}`}`;
