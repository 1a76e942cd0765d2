// Reviewing suggestions by keyboard. Keys that are pressed while a verdict is being saved wait their turn.
const waiting = [];
let saving = false;
let row = 0;

const rows = () => [...document.querySelectorAll("#suggestions tbody tr:has(button)")];
const keysAreOn = () => localStorage.getItem("review-keys") !== "off";
const press = (selector) => rows()[row]?.querySelector(selector).click();

function show() {
  const all = rows();
  row = Math.max(0, Math.min(row, all.length - 1));
  all.forEach((one, number) => one.classList.toggle("current", keysAreOn() && number === row));
  const toggle = document.getElementById("use-keys");
  if (toggle) toggle.checked = keysAreOn();
}

function move(by) {
  row += by;
  show();
  rows()[row]?.querySelector(".accept").focus();
}

function leave(link) {
  saving = true;
  document.getElementById(link).click();
}

const actions = {
  j: () => move(1),
  k: () => move(-1),
  a: () => press(".accept"),
  r: () => press(".reject"),
  t: () => document.getElementById("new-tag")?.focus(),
  n: () => leave("next-item"),
  p: () => leave("previous-item"),
};

function work() {
  while (!saving && waiting.length) waiting.shift()();
}

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=checkbox]), textarea, select");
  if (event.key === "Escape" && event.target.id === "new-tag") event.target.blur();
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey || !keysAreOn() || !actions[event.key]) return;
  event.preventDefault();
  waiting.push(actions[event.key]);
  work();
});
document.addEventListener("focusin", (event) => {
  const number = rows().indexOf(event.target.closest("tr"));
  if (number >= 0) row = number;
  show();
});
document.addEventListener("change", (event) => {
  if (event.target.id === "use-keys") localStorage.setItem("review-keys", event.target.checked ? "on" : "off");
  show();
});
document.addEventListener("htmx:beforeRequest", (event) => {
  if (event.detail.target.id === "tagging") saving = true;
});
document.addEventListener("htmx:afterSettle", (event) => {
  if (event.target.id !== "tagging") return;
  saving = false;
  show();
  work();
});
for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  document.addEventListener(failure, () => {
    saving = false;
    waiting.length = 0;
  });
}
window.addEventListener("pageshow", () => {
  saving = false;
  show();
});
// The second half of a double click would land on the suggestion that has just moved up.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("#tagging button")) event.preventDefault();
});
