// htmx leaves the page as it is when a request fails, so say that it did.
const trouble = document.getElementById("trouble");

function report(message) {
  trouble.textContent = message;
  trouble.hidden = false;
  trouble.scrollIntoView({ block: "nearest" });
}

document.addEventListener("htmx:sendError", () => report("The site cannot be reached. Check your connection and try again."));
document.addEventListener("htmx:responseError", (event) => {
  const page = new DOMParser().parseFromString(event.detail.xhr.responseText, "text/html");
  report(page.getElementById("refusal")?.textContent ?? "That did not work. Reload the page and try again.");
});
document.addEventListener("htmx:beforeSwap", (event) => {
  if (event.detail.shouldSwap) trouble.hidden = true;
});
