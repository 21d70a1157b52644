// Naming kinds of page: a whole group at once, or one page.

import { $, api, element, save } from "./shared.js";

export async function showKinds() {
  const { identity, groups, unsure } = await api("kinds");
  const help = "Say what a group is, such as letter or form, or name a few single pages. Applying the labels names the rest.";
  const rows = groups.map(({ group, size, given, pages }) =>
    row(`Group ${group}`, size, pages, namer(given, "Kind", `groups/${group}`, `group ${group}`, identity)),
  );
  if (unsure.size) rows.unshift(row("Unsure", unsure.size, unsure.pages, ""));
  $("#kinds > div").replaceChildren(element("p", { className: "quiet" }, help), ...rows);
}

function row(title, size, pages, input) {
  const count = element("small", { className: "quiet" }, `${size.toLocaleString()} page${size === 1 ? "" : "s"}`);
  return element("div", { className: "group card" }, element("div", {}, element("b", {}, title), count, input), ...pages.map(figure));
}

function figure({ file, number, path, given, kind, confidence }) {
  const what = `${file}, page ${number}`;
  const picture = element("img", { src: `api/kinds/${path}/likeness.jpg`, alt: what, title: what, loading: "lazy" });
  const guess = kind && `${kind} ${Math.round(100 * confidence)}%`;
  return element("div", {}, element("a", { href: `#pages/${path}`, tabIndex: -1 }, picture), namer(given, guess, path, what));
}

function namer(value, placeholder, path, what, groups = "") {
  const input = element("input", { value, placeholder, ariaLabel: `Kind of ${what}`, maxLength: 60 });
  input.onchange = async () => {
    if (!input.value.trim()) return void (input.value = value);
    await save(`kinds/${path}`, { text: input.value, groups }, `${what} is ${input.value}`, showKinds);
    value = input.value;
  };
  return input;
}
