// Conveniences for forms. The server checks everything again, and every form works without them.

import { pageOf } from "./page.js";

function setBusy(button, isBusy) {
  button.dataset.label ??= button.textContent;
  button.textContent = isBusy ? button.dataset.busy : button.dataset.label;
  button.ariaBusy = isBusy ? "true" : null;
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (submitter?.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return event.preventDefault();
  if (submitter?.dataset.busy) setBusy(submitter, true);
  if (form.matches("[data-upload]")) {
    event.preventDefault();
    upload(form).finally(() => setBusy(submitter, false));
  }
});

addEventListener("pageshow", () => {
  for (const button of document.querySelectorAll("button[aria-busy]")) setBusy(button, false);
});

// Pages show times in the reader's own zone, so typed ones are meant in it too.
for (const input of document.querySelectorAll("[data-own-zone]")) input.value = Intl.DateTimeFormat().resolvedOptions().timeZone;

let wasRead = false;

// Staying on the page keeps the chosen file, so a question about it can be answered without choosing it again.
async function upload(form) {
  const response = await fetch(form.action, { method: "POST", body: new FormData(form) }).catch(() => null);
  if (response?.redirected) return location.assign(response.url);
  const reading = response && (await pageOf(response)).getElementById("reading");
  if (!reading) return form.submit(); // Let the browser show what went wrong.
  document.getElementById("reading").replaceChildren(...reading.childNodes);
  wasRead = true;
  form.querySelector(".question input")?.focus();
}

const blankReading = document.getElementById("reading")?.cloneNode(true);
document.querySelector("[data-upload] [type=file]")?.addEventListener("change", () => {
  // Answers about one file must not decide how another is read.
  if (wasRead) document.getElementById("reading").replaceWith(blankReading.cloneNode(true));
  wasRead = false;
});

// Asking for the forecast also has the server keep the design as a draft.
const design = document.querySelector("[data-forecast]");
let typing = null;

function stopWaiting() {
  clearTimeout(typing);
  typing = null;
}

function designSoFar() {
  const body = new URLSearchParams([...new FormData(design), ["action", "forecast"]]);
  body.delete("submission"); // This may be sent any number of times.
  return body;
}

design?.addEventListener("input", () => {
  stopWaiting();
  typing = setTimeout(async () => {
    stopWaiting();
    const request = { method: "POST", body: designSoFar(), redirect: "manual" };
    const response = await fetch(location.href, request).catch(() => null);
    if (response?.ok) document.getElementById("forecast").replaceChildren(...(await pageOf(response)).body.childNodes);
  }, 300);
});
design?.addEventListener("submit", (event) => {
  if (event.submitter?.value === "refresh") event.preventDefault(); // Enter in a field does nothing.
  else stopWaiting();
});
addEventListener("pagehide", () => typing && navigator.sendBeacon(design.getAttribute("action"), designSoFar()));

const numberIn = (input) => Number(input.value.replace(",", "."));
const rounded = (share) => Math.round(share * 1e6) / 1e6;

document.querySelector("[data-sheet]")?.addEventListener("input", ({ target, currentTarget: form }) => {
  const segment = target.closest("[data-segment]");
  if (!segment) return;
  const inputs = [...segment.querySelectorAll("[data-proposed]:not([type=radio]), :checked")];
  const shares = inputs.filter((input) => input.closest(".percent"));
  if (shares.includes(target)) {
    if (shares.length === 2 && target.value && numberIn(target) >= 0 && numberIn(target) <= 100) {
      shares.find((input) => input !== target).value = rounded(100 - numberIn(target));
    }
    const total = rounded(shares.reduce((sum, input) => sum + numberIn(input), 0));
    segment.querySelector("[data-total]").textContent = total === 100 || Number.isNaN(total) ? "" : `The shares add up to ${total}%.`;
    for (const input of inputs) input.ariaInvalid = null;
  }
  segment.classList.toggle("edited", inputs.some((input) => numberIn(input) !== Number(input.dataset.proposed)));
  const counter = form.querySelector("[data-edit-count]");
  const edited = Number(counter.dataset.editCount) + form.querySelectorAll(".edited").length;
  counter.textContent = edited ? `You edited ${edited} ${counter.dataset.noun}${edited === 1 ? "" : "s"}.` : "";
  form.querySelector("[data-estimate]")?.classList.add("stale");
});

document.querySelector("[aria-invalid]")?.focus();
