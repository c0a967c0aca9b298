// Runs in the browser for test_accessibility.py.

const withoutFigures = (element) => element.outerHTML.replace(/\d+/g, "0");

// Pages take turns in one document, since loading axe-core anew for each would take most of the time.
// For the same reason, rows that differ only in their figures are left out.
window.show = async (html) => {
  const { pageOf } = await import("/static/page.js");
  const page = await pageOf(new Response(html));
  const rows = new Set();
  for (const row of page.querySelectorAll("tbody tr")) {
    if (rows.has(withoutFigures(row))) row.remove();
    rows.add(withoutFigures(row));
  }
  document.title = page.title;
  document.body.replaceWith(page.body);
  for (const each of document.querySelectorAll("details")) each.open = true;
  scrollTo(0, 0);
};

const brief = (element) => element.outerHTML.slice(0, 150);

window.violations = async () => {
  const options = { resultTypes: ["violations"], preload: false, selectors: false, rules: { "target-size": { enabled: true } } };
  const found = (await axe.run(options)).violations.map(({ id, nodes: [node] }) => `${id}: ${node.html.slice(0, 150)} ${node.failureSummary}`);
  if (document.documentElement.scrollWidth <= innerWidth) return found;
  const widest = [...document.querySelectorAll("main *")].findLast((each) => each.getBoundingClientRect().right > innerWidth);
  return [...found, `The page scrolls sideways, perhaps for ${brief(widest ?? document.body)}`];
};

// Tab stops once in a group of radio buttons. A control that was reached on an earlier page is not tried again.
const identity = (control) => (control.type === "radio" ? control.name : withoutFigures(control));
const reached = new Set();
let controls;

window.unreached = () => controls.filter((each) => !reached.has(identity(each))).map((each) => `Tab does not show ${brief(each)}`);

// Puts the focus before the first new control, and returns the number of controls from there to the last new one.
window.watchFocus = () => {
  controls = [...document.querySelectorAll("a[href], button, input, select, textarea, summary, [tabindex='0']")].filter(
    (each) => each.checkVisibility() && !each.matches(":disabled, [aria-hidden]"),
  );
  const isNew = controls.map((each) => !reached.has(identity(each)));
  const first = isNew.indexOf(true);
  document.body.tabIndex = -1;
  (controls[first - 1] ?? document.body).focus();
  return first < 0 ? 0 : isNew.lastIndexOf(true) - first + 1;
};

addEventListener("keyup", () => {
  const focused = document.activeElement;
  const box = focused.getClientRects()[0];
  const onTop = document.elementFromPoint(box.left + Math.min(box.width / 2, 12), box.top + Math.min(box.height / 2, 12));
  if (focused.contains(onTop) && getComputedStyle(focused).outlineStyle !== "none") reached.add(identity(focused));
});
