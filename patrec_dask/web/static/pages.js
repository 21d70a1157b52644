// Finding a page, and correcting its lines beside the scan.

import { $, api, element, save } from "./shared.js";

const DOUBTFUL = 0.7;
let open; // the path of the page that is shown
let lastQuery = 0;

export async function showPages(path) {
  if (!path || !$("#hits").children.length) await find();
  const first = $("#hits a")?.hash.slice("#pages/".length);
  if ((path ?? first) !== open) await showPage(path ?? first);
}

async function find() {
  const mine = ++lastQuery;
  const pages = await api(`pages?query=${encodeURIComponent($("#query").value)}`);
  if (mine !== lastQuery) return;
  const links = pages.map(({ file, number, path, snippet, confidence }) => {
    const note = snippet
      ? [`${snippet[0]} `, element("mark", {}, snippet[1]), ` ${snippet[2]}`]
      : [`${Math.round(100 * confidence)}% of words expected right`];
    return element("a", { href: `#pages/${path}` }, `${file}, page ${number}`, element("small", {}, ...note));
  });
  $("#hits").replaceChildren(...(links.length ? links : [element("p", { className: "quiet" }, "No page holds that.")]));
}

export async function showPage(path = open) {
  if (!path) return;
  open = path;
  const page = await api(`pages/${path}`);
  if (open !== path) return;
  for (const link of $("#hits").children) link.classList.toggle("current", link.hash === `#pages/${path}`);
  $("#scan img").src = `api/pages/${path}/scan.jpg`;
  $("#spot").hidden = true;
  const help = element("p", { className: "quiet" }, "Click a line to correct it. Enter saves it; Esc leaves it as it was.");
  $("#lines").replaceChildren(help, ...page.lines.map((line) => editor(page, line)));
}

function editor(page, line) {
  const box = element("div", { contentEditable: "plaintext-only", role: "textbox", dir: "auto", spellcheck: false });
  const draw = () => {
    const words = line.words.flatMap(([text, confidence]) => [" ", confidence < DOUBTFUL ? element("mark", {}, text) : text]);
    box.replaceChildren(...(line.typed === null ? words.slice(1) : [line.typed]));
    box.classList.toggle("typed", line.typed !== null);
    return box.textContent;
  };
  let saved = draw();
  const keep = async () => {
    const text = box.textContent.replace(/\s+/g, " ").trim();
    saved = box.textContent;
    await save(`pages/${page.path}`, { box: line.box, text }, "a line", () => open === page.path && showPage());
    line.typed = text;
    if (document.activeElement !== box) saved = draw();
  };
  box.onfocus = () => point(page, line.box);
  box.onblur = () => box.isConnected && box.textContent !== saved && keep();
  box.onkeydown = (event) => {
    if (event.key === "Escape") saved = draw();
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    keep();
    box.nextSibling ? box.nextSibling.focus() : box.blur();
  };
  return box;
}

function point(page, [x, y, width, height]) {
  const share = (part, whole) => `${(100 * part) / whole}%`;
  Object.assign($("#spot").style, {
    left: share(x, page.width),
    top: share(y, page.height),
    width: share(width, page.width),
    height: share(height, page.height),
  });
  $("#spot").hidden = false;
  $("#spot").scrollIntoView({ block: "nearest" });
}

export function startPages() {
  $("#query").oninput = find;
  $("#query").onkeydown = async ({ key }) => {
    if (key !== "Enter") return;
    await find();
    $("#hits a")?.click();
  };
}
