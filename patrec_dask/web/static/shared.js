// What every view needs: the server, the status line, elements, and undoing.

export const NOISE = "<noise>";
export const $ = (selector) => document.querySelector(selector);

// Text is only ever appended as text, so nothing from the archive can become markup.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function say(text, isBad = false) {
  $("#message").textContent = text;
  $("#message").className = isBad ? "bad" : "";
}

export async function api(path, body) {
  const options = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("Not saved: the server does not answer. Start patrec label again.");
  });
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : `The server refused (${response.status}).`);
}

const undoable = [];
let queue = Promise.resolve();

// Actions reach the server one at a time and in order, however fast they are typed.
function inTurn(action) {
  const result = queue.then(action);
  queue = result.catch(() => {});
  return result;
}

export function save(path, body, what, afterUndo) {
  return inTurn(async () => {
    const { ids } = await api(path, body);
    undoable.push({ ids, what, afterUndo });
    $("#undo").disabled = false;
    say(`Saved: ${what}`);
  });
}

export function undo() {
  return inTurn(async () => {
    const last = undoable.at(-1);
    if (!last) return;
    await api("undo", { ids: last.ids });
    undoable.pop();
    $("#undo").disabled = !undoable.length;
    await last.afterUndo();
    say(`Undone: ${last.what}`);
  });
}
