// Which view is shown, and the run that applies the labels.

import { showKinds } from "./kinds.js";
import { showPage, showPages, startPages } from "./pages.js";
import { refresh, showShapes, startShapes } from "./shapes.js";
import { $, api, say, undo } from "./shared.js";

async function route() {
  const [, view = "shapes", path] = location.hash.match(/^#(shapes|suspects|named|pages|kinds)(?:\/(.+))?$/) ?? [];
  for (const link of $("nav").children) link.classList.toggle("current", link.hash === `#${view}`);
  const section = view === "pages" || view === "kinds" ? view : "shapes";
  for (const each of document.querySelectorAll("section")) each.hidden = each.id !== section;
  if (section === "shapes") await showShapes(view);
  else await Promise.all([refresh(), view === "pages" ? showPages(path) : showKinds()]);
}

async function watchRun() {
  $("#apply").disabled = true;
  try {
    let run;
    while ((run = await api("run")).running) {
      say(run.message);
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
    await Promise.all([refresh(), showPage(), $("#kinds").hidden || showKinds()]);
    say(run.failed ? run.message : "The labels are applied, and the text is up to date.", run.failed);
  } finally {
    $("#apply").disabled = false;
  }
}

$("#apply").onclick = () => api("run", {}).then(watchRun);
$("#undo").onclick = undo;
addEventListener("keydown", (event) => {
  if (event.code !== "KeyZ" || !(event.ctrlKey || event.metaKey) || event.target.isContentEditable) return;
  event.preventDefault();
  undo();
});
addEventListener("unhandledrejection", ({ reason }) => say(reason.message, true));
addEventListener("hashchange", route);
startShapes();
startPages();
await route();
if ((await api("run")).running) watchRun();
