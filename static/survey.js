// Shows the next question at once, and sends the answers behind it, one by one and in order.
const SETTLE_MS = 350; // nobody reads a question this fast, so a sooner press is the end of a double one
const RETRY_MS = 1500;
const GIVE_UP_MS = 10000;
const OFFLINE = "The connection is down, so your last answer is not saved yet. Keep this page open: it will be sent when the connection is back.";

const part = (id) => document.getElementById(id);
const [rating, undo, trouble] = ["rating", "undo", "trouble"].map(part);
const scale = [...rating.querySelectorAll("button")];

let state = JSON.parse(part("state").textContent); // what the server has confirmed
let outbox = []; // what it has not
let offline = false;
let shown = { number: null, at: 0 };

function current() {
  if (outbox.some((press) => press.form === undo)) return undefined;
  return state.questions.find((question) => !outbox.some((press) => press.fields.question === question.number));
}

const isReady = () => !offline && current() !== undefined && performance.now() - shown.at >= SETTLE_MS;

function draw() {
  const question = current();
  if (question && question.number !== shown.number) {
    shown = { number: question.number, at: performance.now() };
    for (const name of ["item", "lead", "tag"]) part(name).textContent = question[name];
    part("picture").hidden = !question.picture;
    if (question.picture) part("picture").src = question.picture;
    part("count").textContent = `${state.answered + outbox.length + 1} of ${state.length}`;
    setTimeout(draw, SETTLE_MS + 5);
  }
  Object.assign(part("progress"), { max: state.length, value: state.answered });
  part("saving").textContent = outbox.length ? "Saving…" : state.answered ? "All answers saved" : "";
  rating.classList.toggle("waiting", offline || !question);
  // Not `disabled`, which would take the focus away.
  for (const button of [...scale, undo.querySelector("button")]) button.ariaDisabled = !isReady();
  undo.querySelector("button").disabled = !state.answered && !outbox.length;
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
    offline = !reply;
    if (offline) {
      say(OFFLINE);
      draw();
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
      continue;
    }
    if (reply.refusal) [outbox, warning] = [[], `That was not saved. ${reply.refusal}`];
    else [outbox, warning, state] = [outbox.slice(1), reply.warning || warning, reply];
    say(warning);
    draw();
  }
  if (!state.questions.length) setTimeout(() => location.replace(location.pathname), warning ? 4000 : 0);
}

function submit(event) {
  event.preventDefault();
  if (!isReady()) return;
  const seconds = (performance.now() - shown.at) / 1000;
  const fields = event.target === undo ? {} : { question: shown.number, score: event.submitter.value, seconds };
  outbox.push({ form: event.target, fields });
  draw();
  if (outbox.length === 1) send();
}

rating.addEventListener("submit", submit);
undo.addEventListener("submit", submit);
document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault(); // held down on a button
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || !part("shortcuts").checked) return;
  const key = event.code.match(/^Digit(\d)$/)?.[1] ?? event.key.toUpperCase();
  [...document.querySelectorAll("button kbd")].find((hint) => hint.textContent === key)?.parentElement.click();
});
addEventListener("beforeunload", (event) => outbox.length && event.preventDefault());
draw();
