// Validation clusters on the left, training clusters on the right, and the links between them.

import { flag, h, meter, svg } from "./dom.js";
import { breakable, hasPictures, picture } from "./row.js";
import { commas, counted, percent, signed } from "./words.js";

const FAINTEST_LINK = 0.1;
const [MOST, MOST_NAMES] = [0.75, 2];
const HEAVY = 2; // the training weight that fills a meter

export function drawing(graph, place, open) {
  const column = (side) =>
    h(`div.clusters.${side}`, graph[side].map((each, cluster) => {
      const isOpen = place.side === side && place.cluster === cluster;
      return card(each, side, graph, isOpen, () => open({ side, cluster }));
    }));
  const key = (kind) => h(`span.key.${kind}`, kind === "helpful" ? "helps" : "harms");
  return h("div.drawing",
    h("h2", "Validation rows, and their share of the weight"),
    h("p.legend", key("helpful"), key("harmful")),
    h("h2", "Training rows, and the mean weight of those kept"),
    column("validation"), links(graph, place), column("training"));
}

/** Name classes until they make up most of the cluster. */
function nameOf({ classes }) {
  let total = 0;
  const last = classes.findIndex(([, share]) => (total += share) >= MOST);
  const names = classes.slice(0, Math.min(last + 1 || MOST_NAMES, MOST_NAMES)).map(([name]) => name).join(", ");
  return [breakable(names), (last < 0 || last >= MOST_NAMES) && h("span.quiet", " and more")];
}

function card(cluster, side, graph, isOpen, onclick) {
  const isTraining = side === "training";
  const [scale, digits] = isTraining ? [1, 2] : [100, 1];
  const change = signed(scale * (cluster.weight - cluster.before), digits);
  const heaviest = isTraining ? HEAVY : Math.max(...graph.validation.map((each) => each.weight));
  const shares = cluster.classes.map(([name, share]) => `${percent(share, 0)} ${name}`);
  const title = [...shares, ...cluster.traits].join("\n");
  const size = counted(cluster.size, "row") + (cluster.dropped ? `, ${commas(cluster.dropped)} left out` : "");
  const isGone = cluster.dropped === cluster.size;
  return h("div.slot", h(`div.cluster${flag("current", isOpen)}${flag("harms", cluster.harmful > 0.5)}${flag("gone", isGone)}`, { onclick, title },
    hasPictures && h("span.samples", cluster.samples.map((position) => picture(position))),
    h("div.about", h("b", nameOf(cluster)), h("small", [size, ...cluster.traits].join(" · "))),
    h("div.weight",
      h("span", Number(change.slice(1)) ? h("small", `${change} `) : null,
        isGone ? "none" : isTraining ? cluster.weight.toFixed(2) : percent(cluster.weight)),
      meter(cluster.weight / heaviest))));
}

function links(graph, place) {
  const middle = (side, cluster) => (100 * (cluster + 0.5)) / graph[side].length;
  const all = ["helpful", "harmful"].flatMap((kind) =>
    graph[kind].flatMap((shares, validation) =>
      shares.map((share, training) => ({ kind, share, validation, training }))));
  const isLit = (link) => link[place.side] === place.cluster;
  const path = (link) => {
    const [from, to] = [middle("validation", link.validation), middle("training", link.training)];
    return svg("path", {
      class: `${link.kind} ${isLit(link) ? "lit" : ""}`,
      d: `M0 ${from} C50 ${from} 50 ${to} 100 ${to}`,
      "stroke-width": 0.5 + 7 * link.share,
    }, svg("title", {}, `${percent(link.share, 0)} of these pairs of rows are ${link.kind}`));
  };
  const drawn = all.filter((link) => link.share >= FAINTEST_LINK).sort((a, b) => isLit(a) - isLit(b));
  return h("div.links", svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, drawn.map(path)));
}
