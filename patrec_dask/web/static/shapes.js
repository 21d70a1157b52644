// Naming clusters, a screenful at a time.

import { showPalette, startPalette } from "./palette.js";
import { $, NOISE, api, element, save, say } from "./shared.js";

const SCREENFUL = 12;
const FILTERS = {
  shapes: (cluster) => !cluster.named,
  suspects: (cluster) => cluster.suspect,
  named: (cluster) => cluster.named,
};

let atlas; // which clusters these are
let byId = new Map();
let list = []; // of the ids in this view; it stays put while they are named
let at = 0;
let detail; // of the current cluster: { branches, level, picked, isSplit }

const current = () => byId.get(list[at]);
const rowOf = (place) => $("#clusters").children[place % SCREENFUL];
const field = () => rowOf(at).querySelector("input");
const shownName = (cluster) => (cluster.name === "" ? NOISE : (cluster.name ?? ""));
const firstOnScreen = () => at - (at % SCREENFUL);

export async function refresh() {
  const overview = await api("clusters");
  atlas = overview.atlas;
  byId = new Map(overview.clusters.map((cluster) => [cluster.id, cluster]));
  document.title = `patrec: ${overview.archive}`;
  $("#covered").value = overview.covered;
  $("#covered-text").textContent = `${Math.floor(100 * overview.covered + 1e-6)}%`;
  $("#suspect-count").textContent = overview.clusters.filter(FILTERS.suspects).length || "";
  showPalette(overview.used);
  for (const row of $("#clusters").querySelectorAll(".cluster")) mark(row, byId.get(row.cluster));
}

export async function showShapes(view) {
  await refresh();
  list = [...byId.values()].filter(FILTERS[view]).map((cluster) => cluster.id);
  go(0, true);
}

function glyph(cluster, number, tag = "div") {
  const made = element(tag, { className: "glyph" });
  made.style.backgroundImage = `url(api/clusters/${cluster.id}/glyphs.png?${atlas})`;
  made.style.backgroundPositionX = `calc(${-number} * var(--side, 40px))`;
  return made;
}

// Some of a cluster's glyphs, from typical to outlying.
function spread(cluster, count) {
  const taken = Math.min(count, cluster.glyphs);
  return Array.from({ length: taken }, (_, n) => Math.round((n * (cluster.glyphs - 1)) / Math.max(taken - 1, 1)));
}

const strip = (cluster, count) =>
  element("div", { className: "strip" }, ...spread(cluster, count).map((n) => glyph(cluster, n)));

function mark(row, cluster) {
  if (!cluster) return;
  row.classList.toggle("named", cluster.named);
  row.classList.toggle("suspect", cluster.suspect);
  const input = row.querySelector("input");
  if (input.value === input.defaultValue && input.value !== shownName(cluster)) {
    input.value = input.defaultValue = shownName(cluster);
    if (input === document.activeElement) input.select();
  }
  input.classList.toggle("noise", input.value === NOISE);
}

function drawScreen() {
  const first = firstOnScreen();
  const rows = list.slice(first, first + SCREENFUL).map((id, offset) => {
    const cluster = byId.get(id);
    const input = element("input", { ariaLabel: `Name of cluster ${id}`, dir: "auto", spellcheck: false });
    input.onfocus = () => at !== first + offset && go(first + offset);
    const size = element("small", {}, `${cluster.size.toLocaleString("en")} ×`);
    const row = element("div", { className: "cluster", cluster: id, onclick: () => input.focus() }, input, strip(cluster, 10), size);
    mark(row, cluster);
    return row;
  });
  $("#clusters").replaceChildren(...rows);
  $("#position").textContent = list.length ? `${first + 1} to ${first + rows.length} of ${list.length}` : "Nothing is waiting here.";
  $("aside").hidden = !list.length;
}

function go(place, redraw = false) {
  const screen = firstOnScreen();
  at = Math.max(0, Math.min(place, list.length - 1));
  if (redraw || screen !== firstOnScreen()) drawScreen();
  if (!list.length) return;
  for (const row of $("#clusters").children) row.classList.toggle("current", row === rowOf(at));
  field().focus();
  field().select();
  showDetail();
}

async function showDetail() {
  const cluster = current();
  const mine = (detail = { branches: [], level: -1, picked: new Set(), isSplit: false });
  $("#cluster-title").textContent = `Cluster ${cluster.id}`;
  const buttons = Array.from({ length: cluster.glyphs }, (_, n) =>
    Object.assign(glyph(cluster, n, "button"), { ariaLabel: `Glyph ${n + 1}`, onclick: () => toggle(n) }),
  );
  $("#exemplars").replaceChildren(...buttons);
  $("#words").replaceChildren();
  showChoice();
  const { branches, own } = await api(`clusters/${cluster.id}`);
  if (mine !== detail) return;
  detail.branches = branches;
  for (const [n, text] of Object.entries(own)) buttons[n].append(element("span", {}, text || "∅"));
  await new Promise((resolve) => setTimeout(resolve, 120)); // no scan is opened for a cluster in passing
  if (mine !== detail) return;
  const words = spread(cluster, 4).map((n) =>
    element("img", { alt: "In its word", src: `api/clusters/${cluster.id}/glyphs/${n}.jpg?${atlas}` }),
  );
  $("#words").replaceChildren(...words);
}

function branch() {
  const [start, stop] = detail.branches[detail.level] ?? [current().id, current().id + 1];
  return Array.from({ length: stop - start }, (_, n) => start + n);
}

// Show what Enter will name.
function showChoice() {
  [...$("#exemplars").children].forEach((button, n) => (button.ariaPressed = detail.picked.has(n)));
  const ids = detail.level < 0 ? [] : branch();
  $("#branch").replaceChildren(...ids.map((id) => strip(byId.get(id), 3)));
  $("#hint").textContent = detail.picked.size
    ? `Enter names only the ${detail.picked.size} marked. Esc clears.`
    : ids.length
      ? `Enter names all ${ids.length} clusters of this branch. Alt B widens it; Esc clears.`
      : current().suspect
        ? "Its nearest relations all have another name. Is this one right?"
        : "From typical to outlying. Click any that do not belong.";
}

function toggle(number) {
  if (!detail.picked.delete(number)) detail.picked.add(number);
  detail.level = -1;
  showChoice();
  if (!document.activeElement.matches(":focus-visible")) field().select();
}

async function send(names, what) {
  const [place, view] = [at, list];
  const back = async () => {
    await refresh();
    if (view === list) go(place, true);
  };
  await save("names", { atlas, names }, what, back);
  await refresh();
}

function confirm(text = field().value.trim()) {
  if (!text) return say("Type a name, or skip with ↓.");
  const { id } = current();
  if (detail.picked.size) {
    const part = { cluster: id, text, glyphs: [...detail.picked], one_by_one: !detail.isSplit };
    field().value = field().defaultValue;
    return send([part], `${part.glyphs.length} glyphs as ${text}`).then(() => current().id === id && go(at));
  }
  const names = branch().map((cluster) => ({ cluster, text }));
  field().value = field().defaultValue = text;
  const sent = send(names, names.length > 1 ? `${names.length} clusters as ${text}` : `cluster ${id} as ${text}`);
  go(at + 1);
  return sent;
}

function confirmScreen() {
  const names = [...$("#clusters").children]
    .map((row) => ({ cluster: row.cluster, text: row.querySelector("input").value.trim() }))
    .filter(({ cluster, text }) => text && !(byId.get(cluster).named && text === shownName(byId.get(cluster))));
  const sent = names.length ? send(names, `${names.length} clusters`) : null;
  go(firstOnScreen() + SCREENFUL);
  return sent;
}

// The first call marks the smaller side; the next, the other.
async function split() {
  const mine = detail;
  const sides = await api(`clusters/${current().id}/split`);
  if (mine !== detail) return;
  const side = detail.isSplit && detail.picked.has(sides.at(-1)[0]) ? sides[0] : sides.at(-1);
  Object.assign(detail, { picked: new Set(side), isSplit: true, level: -1 });
  showChoice();
  field().select();
}

const ACTIONS = {
  confirm: () => confirm(),
  "confirm-all": confirmScreen,
  noise: () => confirm(NOISE),
  skip: () => go(at + 1),
  back: () => go(at - 1),
  next: () => go(firstOnScreen() + SCREENFUL),
  previous: () => go(firstOnScreen() - SCREENFUL),
  clear: () => go(at),
  pick: () => $("#exemplars").firstChild.focus(),
  split,
  widen() {
    detail.picked.clear();
    detail.level = Math.min(detail.level + 1, detail.branches.length - 1);
    showChoice();
    field().select();
  },
};
const KEYS = { Enter: "confirm", ArrowDown: "skip", ArrowUp: "back", PageDown: "next", PageUp: "previous", Escape: "clear" };
// By the key's place, so that they work on any keyboard layout.
const ALT_KEYS = { KeyN: "noise", KeyB: "widen", KeyS: "split", KeyG: "pick" };

function onKey(event) {
  const { key, target } = event;
  if (event.isComposing || !list.length || target.matches(".actions button, select")) return;
  if (target.matches("#exemplars button") && !event.altKey && key !== "Escape") {
    if (key === "ArrowRight") target.nextSibling?.focus();
    if (key === "ArrowLeft") target.previousSibling?.focus();
    if (key === "Enter") event.preventDefault();
    if (key === "Enter" || (key.length === 1 && key !== " ")) field().select(), field().focus();
    return;
  }
  const name = event.altKey ? ALT_KEYS[event.code] : event.shiftKey && key === "Enter" ? "confirm-all" : KEYS[key];
  if (!name) return;
  event.preventDefault();
  ACTIONS[name]();
}

export function startShapes() {
  $("#shapes").onkeydown = onKey;
  for (const button of $("#shapes").querySelectorAll(".actions button")) {
    button.onclick = () => list.length && ACTIONS[button.id]();
  }
  startPalette((letter) => {
    const input = field();
    input.setRangeText(letter, input.selectionStart, input.selectionEnd, "end");
    input.value = input.value.normalize("NFC");
    input.focus();
  });
}
