// Letters that the keyboard may lack.

import { $, element } from "./shared.js";

const span = (first, last) =>
  Array.from({ length: last - first + 1 }, (_, n) => String.fromCodePoint(first + n)).filter((c) => /\p{L}/u.test(c));

const SCRIPTS = {
  Latin: [..."ſßæœþðàáâãäåąçćčďèéêëęěìíîïıłñńňòóôõöøőřśşšșťțùúûüůűýźżžꝛ⸗—“”„’§¶†£°"],
  Greek: [...span(0x3b1, 0x3c9), ...span(0x391, 0x3a9), ..."\u0313\u0314\u0301\u0300\u0342\u0308\u0345·᾽ϛ"],
  Cyrillic: [...span(0x430, 0x45f), ...span(0x410, 0x42f), ..."ѣѳѵґ"],
  Armenian: [...span(0x561, 0x587), ...span(0x531, 0x556), ..."։՝՞՛"],
  Hebrew: [...span(0x5d0, 0x5ea), ..."־׳״"],
  Georgian: span(0x10d0, 0x10f6),
};

let used = [];

export function showPalette(namesInUse = used) {
  used = namesInUse;
  const letters = new Set([...SCRIPTS[$("#script").value], ...used]);
  const keys = [...letters].map((letter) =>
    element("button", { value: letter, tabIndex: -1 }, /^\p{M}/u.test(letter) ? `◌${letter}` : letter),
  );
  $("#palette").replaceChildren(...keys);
}

export function startPalette(type) {
  $("#script").append(...Object.keys(SCRIPTS).map((name) => element("option", {}, name)));
  $("#script").value = localStorage.script in SCRIPTS ? localStorage.script : "Latin";
  $("#script").onchange = () => {
    localStorage.script = $("#script").value;
    showPalette();
  };
  $("#palette").onmousedown = (event) => event.preventDefault(); // the name keeps the cursor
  $("#palette").onclick = ({ target }) => target.value && type(target.value);
}
