// Among more than two classes: one key for each if they are few, or else the first letters and then Enter.
// Letters alone never answer, since the rest of the word would then answer for rows that nobody has seen.
const box = byId("search");
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
// For each letter of another script that has been typed, the Latin letter on the same key.
const latin = new Map();
let highlighted = 0;
// After a click into the box every key types, even one that would answer.
let isClicked = false;
box.addEventListener("pointerdown", () => (isClicked = true));
box.addEventListener("blur", () => (isClicked = false));
box.form.addEventListener("reset", () => (isClicked = false));

function matching(typed) {
  const rank = ([, name]) => {
    const own = plain(name);
    const startsWord = own.split(/[^\p{L}\p{N}]+/u).some((word) => word.startsWith(typed));
    return [own === typed, own.startsWith(typed), startsWord, own.includes(typed)].indexOf(true);
  };
  const found = [...choices()].filter((choice) => rank(choice) >= 0).sort((one, other) => rank(one) - rank(other));
  // The middle of a word counts only if nothing begins so. Some scripts have no spaces between words.
  return found.filter((choice) => rank(choice) < 3 || rank(found[0]) === 3);
}

function offered() {
  const typed = plain(box.value);
  if (!typed) return [...choices()];
  const own = matching(typed);
  const inLatin = [...box.value].map((each) => latin.get(each) ?? each).join("");
  const found = own.length ? own : matching(plain(inLatin));
  const isKnown = found.some(([, name]) => plain(name) === typed);
  return isKnown ? found : [...found, [`new: ${box.value.trim()}`, `New class “${box.value.trim()}”`]];
}

function showChoices() {
  const known = choices();
  const buttons = offered().map(([label, name], index) => {
    const button = answerButton(element("button", { type: "button", title: name }), label);
    const key = Object.keys(keys).find((each) => keys[each] === label);
    if (key && !box.value) button.append(element("kbd", { textContent: key }));
    button.append(element("bdi", { textContent: name }));
    // A misspelling must not become a class by Enter alone.
    const steps = known.has(label) ? index : Math.max(index, 1);
    button.classList.toggle("highlighted", !!box.value.trim() && steps === highlighted);
    return button;
  });
  const shelf = byId("classes");
  shelf.style.height = box.value ? `${shelf.offsetHeight}px` : ""; // The box stays under the fingers.
  shelf.replaceChildren(...buttons);
  shelf.scrollTop = 0;
  document.querySelector(".highlighted, [aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
}

box.oninput = () => {
  highlighted = 0;
  showChoices();
};
box.form.onsubmit = (event) => {
  event.preventDefault();
  document.querySelector(".highlighted")?.click();
};

// Whether the key belongs to the typing of a name.
function isTyping(event) {
  const isLetter = [...event.key].length === 1 && event.key !== " ";
  if (isLetter && !/[ -~]/.test(event.key) && event.code.startsWith("Key")) latin.set(event.key, event.code.slice(3));
  if (box.value && ["ArrowDown", "ArrowUp", "Escape"].includes(event.key)) {
    event.preventDefault();
    if (event.key === "Escape") box.value = "";
    const [step, last] = [event.key === "ArrowUp" ? -1 : 1, Math.max(offered().length - 1, 1)];
    highlighted = Math.min(Math.max(highlighted + step, 0), last);
    showChoices();
  }
  if (box.value || (isClicked && isLetter)) return true;
  if (event.key === " ") box.blur();
  if (!isLetter || event.key.toLowerCase() in keys) return false;
  // A French keyboard has other signs in the place of the digits.
  const beginsName = names.some((name) => name.toLowerCase().startsWith(event.key));
  if (keyInPlace(event) in keys && !beginsName) return false;
  box.focus();
  return true;
}
