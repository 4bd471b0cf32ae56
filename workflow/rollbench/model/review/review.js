const { file, header, labels, names, rows, earlier } = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const keyOf = (row) => `roll-bench ${row.key}`;

// Each answer is stored by itself, so that a second tab cannot wipe out the first one's.
const unsaved = new Map();
function answerTo(row) {
  if (unsaved.has(row)) return unsaved.get(row);
  try {
    return localStorage.getItem(keyOf(row)) ?? "";
  } catch {
    return "";
  }
}
function remember(row, answer) {
  try {
    localStorage.setItem(keyOf(row), answer);
  } catch {
    unsaved.set(row, answer);
    byId("unsaved").hidden = false;
  }
}

let place = Math.max(0, rows.findIndex((row) => !answerTo(row)));
let lastAnswer = "";

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function list(cells) {
  const pairs = element("dl");
  for (const [name, cell] of cells) {
    pairs.append(element("dt", { textContent: name }), element("dd", { textContent: cell, dir: "auto" }));
  }
  return pairs;
}

function show() {
  const row = rows[place];
  const more = element("details", { hidden: !row.more.length });
  more.append(element("summary", { textContent: `${row.more.length} more columns` }), list(row.more));
  document.querySelector("main").replaceChildren(
    ...row.pictures.map((src) =>
      src ? element("img", { src, alt: "The row's image" }) : element("p", { textContent: "No image." }),
    ),
    ...row.prose.flatMap(([name, cell]) => [
      element("h2", { textContent: name }),
      element("p", { textContent: cell, className: "prose", dir: "auto" }),
    ]),
    list(row.cells),
    more,
  );
  const done = rows.filter(answerTo).length;
  document.querySelector("progress").value = done;
  const state = done === rows.length ? "All are checked: press d to download them." : `${done} checked.`;
  const waiting = earlier.filter(answerTo).length;
  byId("status").textContent = [
    `${place + 1} of ${rows.length} (row ${row.number}).`,
    state,
    lastAnswer,
    waiting ? `The download also holds ${waiting} from earlier rounds.` : "",
  ].join(" ");
  byId("positive").ariaPressed = answerTo(row) === "1";
  byId("negative").ariaPressed = answerTo(row) === "0";
}

function goTo(wanted) {
  place = Math.min(Math.max(wanted, 0), rows.length - 1);
  show();
  scrollTo(0, 0);
}

// On to the next row that lacks an answer, and at the end round to those that were skipped.
function answer(label) {
  remember(rows[place], label);
  lastAnswer = `Row ${rows[place].number} was answered “${names[label].slice(0, 30)}”.`;
  const open = rows.flatMap((row, index) => (answerTo(row) ? [] : [index]));
  goTo(open.find((index) => index > place) ?? open[0] ?? place);
}

function download() {
  const listed = [...rows, ...earlier.filter(answerTo)];
  const lines = [header, ...listed.map((row) => row.line + (labels[answerTo(row)] ?? ""))];
  const sheet = new Blob(["\ufeff", lines.join("\n"), "\n"], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(sheet), download: file }).click();
}

for (const [id, label] of Object.entries({ positive: "1", negative: "0" })) {
  // After a click the button would keep the focus, and the space bar would answer rather than scroll.
  byId(id).onmousedown = (event) => event.preventDefault();
  // The second click of a double click would answer for a row that nobody has seen.
  byId(id).onclick = (event) => event.detail > 1 || answer(label);
}
byId("clear").onclick = () => {
  remember(rows[place], "");
  show();
};
byId("back").onclick = () => goTo(place - 1);
byId("next").onclick = () => goTo(place + 1);
byId("download").onclick = download;

const buttons = { y: "positive", n: "negative", x: "clear", arrowleft: "back", arrowright: "next", d: "download" };
addEventListener("keydown", (event) => {
  // On a keyboard without Latin letters, the key in the same place serves.
  const isLatin = /^[ -~]+$/.test(event.key);
  const button = buttons[(isLatin ? event.key : event.code.replace("Key", "")).toLowerCase()];
  // A key that is held down would answer for rows that nobody has seen.
  const isHeld = event.repeat && !event.key.startsWith("Arrow");
  if (button && !isHeld && !(event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    byId(button).click();
  }
});
show();
