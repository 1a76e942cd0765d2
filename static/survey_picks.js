// Stores each tick at once, so that leaving the page by any way loses none.
const form = document.getElementById("picking");
const trouble = document.getElementById("trouble");
const onTheirWay = new Set();

async function store(box) {
  const fields = { csrfmiddlewaretoken: form.elements.csrfmiddlewaretoken.value, item: box.value, ticked: box.checked };
  const response = await fetch(form.action, { method: "POST", body: new URLSearchParams(fields), keepalive: true }).catch(() => null);
  if (response?.ok) return true;
  const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
  trouble.textContent = page.getElementById("refusal")?.textContent ?? "That tick is not saved yet. Check your connection; “Start rating” saves them all.";
  trouble.hidden = false;
  return false;
}

form.addEventListener("change", ({ target }) => {
  if (target.name !== "item") return;
  const sent = store(target).finally(() => onTheirWay.delete(sent));
  onTheirWay.add(sent);
});

// The next page must not be made before the last tick has arrived.
document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[href]");
  if (!link || !onTheirWay.size || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if ((await Promise.all(onTheirWay)).every(Boolean)) location.assign(link.href);
});

for (const picture of form.querySelectorAll("img")) {
  const tell = () => picture.replaceWith(Object.assign(document.createElement("span"), { className: "no-picture", textContent: "No picture" }));
  if (picture.complete && !picture.naturalWidth) tell();
  else picture.addEventListener("error", tell);
}
