const { file, header, labels, names, own, keys, rows, earlier } = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const keyOf = (row) => `roll-bench ${row.key}`;

// If Chromium is asked for a page's storage before it has registered the page, it hands out an empty one that keeps
// nothing. It replies to this question only after that.
await navigator.storage?.persisted().catch(() => {});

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

// An answer is stored as its class's number, or as "new: " and a name. That stays the same in later rounds.
function choices() {
  const known = names.map((name, index) => [index < own ? `${index}` : `new: ${name}`, name]);
  const added = [...rows, ...earlier].map(answerTo).filter((label) => label.startsWith("new: "));
  return new Map([...known, ...added.map((label) => [label, label.slice(5)])]);
}

function answerButton(button, label) {
  button.ariaPressed = answerTo(rows[place]) === label;
  // After a click the button would keep the focus, and the space bar would answer rather than scroll.
  button.onmousedown = (event) => event.preventDefault();
  // The second click of a double click would answer for a row that nobody has seen.
  button.onclick = (event) => event.detail > 1 || answer(label);
  return button;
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
  const state = done === rows.length ? "All are checked: download them." : `${done} checked.`;
  const waiting = earlier.filter(answerTo).length;
  byId("status").textContent = [
    `${place + 1} of ${rows.length} (row ${row.number}).`,
    state,
    lastAnswer,
    waiting ? `The download also holds ${waiting} from earlier rounds.` : "",
  ].join(" ");
  showChoices();
}

function goTo(wanted) {
  place = Math.min(Math.max(wanted, 0), rows.length - 1);
  document.querySelector("form")?.reset();
  show();
  scrollTo(0, 0);
}

// On to the next row that lacks an answer, and at the end round to those that were skipped.
function answer(label) {
  remember(rows[place], label);
  lastAnswer = `Row ${rows[place].number} was answered “${choices().get(label).slice(0, 30)}”.`;
  const open = rows.flatMap((row, index) => (answerTo(row) ? [] : [index]));
  goTo(open.find((index) => index > place) ?? open[0] ?? place);
}

function download() {
  const listed = [...rows, ...earlier.filter(answerTo)];
  const cell = (label) => labels[label] ?? (label && `"${label.replaceAll('"', '""')}"`);
  const lines = [header, ...listed.map((row) => row.line + cell(answerTo(row)))];
  const sheet = new Blob(["\ufeff", lines.join("\n"), "\n"], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(sheet), download: file }).click();
}

byId("clear").onclick = () => {
  remember(rows[place], "");
  show();
};
byId("back").onclick = () => goTo(place - 1);
byId("next").onclick = () => goTo(place + 1);
byId("download").onclick = download;

const keyInPlace = (event) => event.code.replace(/^(Key|Digit)/, "").toLowerCase();
addEventListener("keydown", (event) => {
  if ((event.ctrlKey || event.metaKey) && [event.key, keyInPlace(event)].includes("s")) {
    event.preventDefault();
    return download();
  }
  const hasModifier = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (hasModifier || event.isComposing || isTyping(event)) return;
  // On a keyboard without Latin letters, the key in the same place serves.
  const typed = event.key.toLowerCase();
  const key = /^[a-z\d]+$/.test(typed) || typed in keys ? typed : keyInPlace(event);
  const button = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (!button && !(key in keys)) return;
  event.preventDefault();
  // A key that is held down would answer for rows that nobody has seen.
  if (event.repeat && !key.startsWith("arrow")) return;
  if (button) button.click();
  else answer(keys[key]);
});
