// Conveniences for reading. Every page works without them.

const localTime = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const zonedTime = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeStyle: "long" });

function enhance(root) {
  for (const time of root.querySelectorAll("time")) {
    const moment = new Date(time.dateTime);
    time.textContent = localTime.format(moment);
    time.title = zonedTime.format(moment);
  }
  for (const button of root.querySelectorAll("[data-print]")) button.hidden = false;
  for (const button of root.querySelectorAll("[data-copy]")) button.hidden = !navigator.clipboard;
}

export async function pageOf(response) {
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  enhance(page);
  return page;
}

// A form has new secrets each time it is shown, which is no reason to replace it under the pointer.
function contentOf(part) {
  const copy = part.cloneNode(true);
  for (const secret of copy.querySelectorAll("[name=submission], [name=csrf_token]")) secret.remove();
  return copy.outerHTML;
}

// Parts marked data-live are kept up to date, unless someone is using them.
async function keepFresh(seconds) {
  await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  const response = document.hidden ? null : await fetch(location.href).catch(() => null);
  if (response?.redirected) return location.reload(); // The sign-in has ended, and old figures must not pass for live ones.
  if (response?.ok) {
    const page = await pageOf(response);
    for (const part of document.querySelectorAll("[data-live]")) {
      const fresh = page.getElementById(part.id);
      const isInUse = part.matches(":active, :has(:focus-visible, select:focus, [aria-busy])") || !getSelection().isCollapsed;
      if (fresh && !isInUse && contentOf(fresh) !== contentOf(part)) part.replaceWith(fresh);
    }
  }
  startRefreshing();
}

function startRefreshing() {
  const seconds = Number(document.getElementById("live")?.dataset.live);
  if (seconds) keepFresh(seconds);
}

document.addEventListener("click", async ({ target }) => {
  if (target.matches("[data-print]")) print();
  if (target.matches("[data-copy]")) {
    await navigator.clipboard.writeText(target.previousElementSibling.textContent);
    target.textContent = "Copied";
  }
});

enhance(document);
startRefreshing();
const currentTab = document.querySelector(".tabs [aria-current]");
currentTab?.parentElement.scrollTo(currentTab.offsetLeft - innerWidth / 3, 0); // On a phone, not all tabs fit.
