// Shows the next question at once, and sends the answers behind it, one by one and in order.
const SETTLE_MS = 350; // nobody reads a question this fast, so a sooner press is the end of a double one
const RETRY_MS = 1500;
const GIVE_UP_MS = 10000;
const PICTURE_MS = 10000;
const PICTURES_AHEAD = 3;
const OFFLINE = "The connection is down, so your last answer is not saved yet. Keep this page open: it will be sent when the connection is back.";

const part = (id) => document.getElementById(id);
const [rating, undo, trouble] = ["rating", "undo", "trouble"].map(part);
const scale = [...rating.querySelectorAll("button")];

let state = JSON.parse(part("state").textContent); // what the server has confirmed
let outbox = []; // what it has not
let offline = false;
let lastWasLost = false;
let shown = { number: null, at: 0, picture: "loaded" }; // or "loading", or "failed"
const pictures = new Map(); // by address, for the questions that are waiting

function current() {
  if (outbox.some((press) => press.form === undo)) return undefined;
  return state.questions.find((question) => !outbox.some((press) => press.fields.question === question.number));
}

const isReady = () => !offline && current() !== undefined && performance.now() - shown.at >= SETTLE_MS;

// An answer needs the question's own picture on the screen, or else word that there will be none.
function isLive(button) {
  if (!isReady()) return false;
  if (button.form === undo || shown.picture === "loaded") return true;
  return shown.picture === "failed" && (current().is_titled || button.value < 0);
}

function pictureAt(src) {
  if (!pictures.has(src)) pictures.set(src, Object.assign(new Image(), { id: "picture", className: "picture", alt: "", src }));
  return pictures.get(src);
}

// Each picture is an element of its own: one whose address changes shows the old picture until the new one comes.
function showPicture(question) {
  const own = shown;
  function settle(picture, content) {
    if (own !== shown) return;
    part("frame").replaceChildren(content ?? part(picture).content.cloneNode(true));
    Object.assign(shown, { picture, at: performance.now() });
    queueMicrotask(draw);
    setTimeout(draw, SETTLE_MS + 5);
  }
  const image = pictureAt(question.picture);
  const patience = setTimeout(() => settle("failed"), PICTURE_MS);
  function arrive() {
    clearTimeout(patience);
    if (image.naturalWidth) return settle("loaded", image);
    pictures.delete(question.picture);
    settle("failed");
  }
  image.onload = image.onerror = arrive;
  if (image.complete) arrive();
  else settle("loading");
}

function show(question) {
  shown = { number: question.number, at: performance.now(), picture: "loaded" };
  for (const name of ["item", "lead", "tag"]) part(name).textContent = question[name];
  part("question").classList.toggle("check", question.is_check);
  part("count").textContent = `${state.answered + outbox.length + 1} of ${state.length}`;
  part("frame").replaceChildren();
  part("frame").hidden = !question.picture;
  if (question.picture) showPicture(question);
  const next = state.questions.slice(state.questions.indexOf(question)).map((one) => one.picture).filter(Boolean);
  for (const src of pictures.keys()) if (!next.includes(src)) pictures.delete(src);
  next.slice(0, 1 + PICTURES_AHEAD).forEach(pictureAt);
  setTimeout(draw, SETTLE_MS + 5);
}

function saving() {
  if (outbox.length) return "Saving…";
  if (lastWasLost) return "Not saved";
  return state.answered ? "All answers saved" : "";
}

function draw() {
  const question = current();
  if (question && question.number !== shown.number) show(question);
  Object.assign(part("progress"), { max: state.length, value: state.answered });
  part("saving").textContent = saving();
  rating.classList.toggle("waiting", offline || !question);
  rating.dataset.picture = shown.picture === "failed" && question?.is_titled ? "loaded" : shown.picture;
  // Not `disabled`, which would take the focus away.
  for (const button of [...scale, undo.querySelector("button")]) button.ariaDisabled = !isLive(button);
  undo.querySelector("button").disabled = !state.last_answer && !outbox.length;
}

function say(message) {
  if (trouble.textContent !== message) trouble.textContent = message;
  trouble.hidden = !message;
}

async function post({ form, fields }) {
  const response = await fetch(form.action, {
    method: "POST",
    headers: { Accept: "application/json" },
    body: new URLSearchParams({ csrfmiddlewaretoken: form.elements.csrfmiddlewaretoken.value, ...fields }),
    signal: AbortSignal.timeout(GIVE_UP_MS),
  });
  if (response.status >= 500) throw new Error(response.statusText);
  if (response.ok) return response.json();
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return { refusal: page.getElementById("refusal")?.textContent ?? "Reload the page and try again." };
}

async function send() {
  let warning = "";
  while (outbox.length) {
    const [press] = outbox;
    if (press.form === undo) press.fields.answer ??= state.last_answer; // once, so a retry undoes no second answer
    const reply = await post(press).catch(() => null);
    if (offline && reply) {
      // The buttons move as the notice goes, and the wait was no time spent on the question.
      shown.at = performance.now();
      setTimeout(draw, SETTLE_MS + 5);
    }
    offline = !reply;
    if (offline) {
      say(OFFLINE);
      draw();
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
      continue;
    }
    lastWasLost = Boolean(reply.refusal || reply.warning || warning);
    if (reply.refusal) [outbox, warning] = [[], `That was not saved. ${reply.refusal}`];
    else [outbox, warning, state] = [outbox.slice(1), reply.warning || warning, reply];
    say(warning);
    draw();
  }
  if (!state.questions.length) setTimeout(() => location.replace(location.pathname + location.search), warning ? 4000 : 0);
}

function submit(event) {
  event.preventDefault();
  if (!isLive(event.submitter)) return;
  const seconds = (performance.now() - shown.at) / 1000;
  const fields = event.target === undo ? {} : { question: shown.number, score: event.submitter.value, seconds };
  outbox.push({ form: event.target, fields });
  draw();
  if (outbox.length === 1) send();
}

rating.addEventListener("submit", submit);
undo.addEventListener("submit", submit);
part("frame").addEventListener("click", ({ target }) => {
  if (!target.matches("button") || !current()) return;
  pictures.delete(current().picture);
  show(current());
  draw();
});
document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault(); // held down on a button
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || !part("shortcuts").checked) return;
  const key = event.code.match(/^Digit(\d)$/)?.[1] ?? event.key.toUpperCase();
  [...document.querySelectorAll("button kbd")].find((hint) => hint.textContent === key)?.parentElement.click();
});
addEventListener("beforeunload", (event) => outbox.length && event.preventDefault());
draw();
