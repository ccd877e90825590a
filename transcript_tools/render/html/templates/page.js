// The script of every served page and of the report file. All of a page can be read without it.
const main = document.querySelector("main");
const tip = document.getElementById("tip");
const trouble = document.getElementById("trouble");
const served = "stamp" in main.dataset;

// Pointing at a chart, with a mouse, a finger or the arrow keys.

let pointed = null, byFinger = false;

function point(mark) {
  pointed?.classList.remove("pointed");
  pointed = mark;
  tip.hidden = !mark;
  if (!mark) return;
  mark.classList.add("pointed");
  tip.textContent = mark.dataset.tip;
  const box = mark.getBoundingClientRect();
  const left = Math.min(box.left + Math.min(box.width / 2, 40) - tip.offsetWidth / 2, document.documentElement.clientWidth - tip.offsetWidth - 8);
  const top = box.top > tip.offsetHeight + 16 ? box.top - tip.offsetHeight - 8 : box.bottom + 8;
  tip.style.translate = `${Math.max(left, 8)}px ${top}px`;
}

// Marks can be thinner than a pixel. Of two that are as near, the narrower one wins.
function nearest(event) {
  let best = null, least = 12;
  for (const mark of event.target.closest("[data-pointable]")?.querySelectorAll("[data-tip]") ?? []) {
    const box = mark.getBoundingClientRect();
    const distance = Math.max(box.left - event.clientX, event.clientX - box.right, 0) + Math.min(box.width / 8, 3);
    if (distance <= least) [best, least] = [mark, distance];
  }
  return best;
}

function follow(mark) {
  const { link, at } = mark.dataset;
  const base = mark.closest("[data-base]")?.dataset.base;
  if (link || base) location.href = link ?? (at ? `${base}&at=${at}#at-${at}` : base);
}

main.addEventListener("pointerdown", event => { byFinger = event.pointerType === "touch"; });
main.addEventListener("pointermove", event => event.pointerType === "touch" || point(nearest(event)));
main.addEventListener("focusout", event => event.target.contains(pointed) && point(null));
addEventListener("scroll", () => point(document.activeElement.matches(":focus-visible") ? pointed : null), true);
main.addEventListener("keydown", event => {
  if (!event.target.matches("[data-pointable]") || event.altKey || event.metaKey) return;
  const marks = [...event.target.querySelectorAll("[data-tip]")].sort((a, b) => a.x.baseVal.value - b.x.baseVal.value);
  const i = marks.indexOf(pointed);
  const next = { ArrowRight: i + 1, ArrowLeft: Math.max(i - 1, 0), Home: 0, End: marks.length - 1 }[event.key];
  if (event.key === "Enter" && i >= 0) follow(pointed);
  if (event.key === "Escape") point(null);
  if (next === undefined) return;
  event.preventDefault();
  const mark = marks[next] ?? pointed;
  mark.scrollIntoView({ block: "nearest", inline: "center" });
  point(mark);
});

// Trees and tables.

function showBranches(list) {
  let closedAt = Infinity;
  for (const row of list.children) {
    row.hidden = Number(row.dataset.level) > closedAt;
    if (!row.hidden) closedAt = row.querySelector("[aria-expanded=false]") ? Number(row.dataset.level) : Infinity;
  }
}

function choose(button) {
  const timeline = button.closest(".timeline");
  const [[name, value]] = Object.entries(button.dataset);
  for (const other of button.parentElement.children) other.setAttribute("aria-pressed", other === button);
  if (name === "zoom") {
    const scroller = timeline.querySelector(".scroll");
    const left = scroller.scrollLeft * value / timeline.dataset.zoomed;
    timeline.dataset.zoomed = value;
    scroller.scrollLeft = left;
  } else {
    const list = timeline.querySelector("ol");
    list.append(...[...list.children].sort((a, b) => a.dataset[value] - b.dataset[value]));
  }
  if (served) history.replaceState(null, "", withQuery({ [name]: value }));
}

// Numbers sort from the largest first, and text from A. Missing values stay last.
function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const numeric = header.classList.contains("number");
  const ascending = header.hasAttribute("aria-sort") ? header.getAttribute("aria-sort") === "descending" : !numeric;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  body.append(...[...body.rows].sort((...pair) => {
    const [a, b] = pair.map(row => row.cells[header.cellIndex].dataset.key);
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    return (numeric ? a - b : a.localeCompare(b, "en", { numeric: true })) * (ascending ? 1 : -1);
  }));
}

// Where the clipboard is closed to us, the text is left selected.
async function copy(button) {
  const lines = button.previousElementSibling;
  getSelection().selectAllChildren(lines);
  button.textContent = await navigator.clipboard?.writeText(lines.textContent).then(() => "Copied", () => null) ?? "Selected";
  setTimeout(() => { button.textContent = "Copy"; }, 2000);
}

main.addEventListener("click", event => {
  const button = event.target.closest("button");
  if (button?.matches("[data-sort]")) sortBy(button.parentElement);
  if (button?.matches("[data-zoom], [data-order]")) choose(button);
  if (button?.matches("[data-copy]")) copy(button);
  if (button?.matches(".fold")) {
    button.setAttribute("aria-expanded", button.getAttribute("aria-expanded") === "false");
    showBranches(button.closest("ol"));
  }
  const mark = nearest(event); // A finger's first tap tells what it is, and its second opens it.
  if (mark && (mark === pointed || !byFinger)) follow(mark);
  else point(mark);
});

// The form of the filters lies over the page, so it closes when the reader goes elsewhere.
for (const type of ["click", "focusin", "keydown"]) {
  addEventListener(type, event => {
    const filters = document.querySelector(".filters[open]");
    if (filters && (event.key === "Escape" || !filters.contains(event.target))) filters.open = false;
  });
}

// A link may lead into a closed section, and nobody can open one on paper.

// Gives the place if it had to be uncovered.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target?.closest("details:not([open]), .lane[hidden]")) return null;
  while (target.closest("details:not([open])")) target.closest("details:not([open])").open = true;
  if (target.hidden) {
    for (const fold of target.parentElement.querySelectorAll(".fold")) fold.setAttribute("aria-expanded", true);
    showBranches(target.parentElement);
  }
  return target;
}

reveal(location.hash)?.scrollIntoView();
addEventListener("hashchange", () => reveal(location.hash)?.scrollIntoView());
// The browser scrolls after a click, once it has noted where Back returns to.
main.addEventListener("click", event => reveal(event.target.closest("a[href^='#']")?.hash ?? ""));
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open], .filters)");
  for (const details of closed) details.open = true;
  addEventListener("afterprint", () => closed.forEach(details => { details.open = false; }), { once: true });
});

// A served page fills in its slow parts, and follows a running session, by fetching itself again.

function withQuery(changes) {
  const address = new URL(location);
  for (const [name, value] of Object.entries(changes)) address.searchParams.set(name, value);
  return address;
}

const READERS_OWN = ["open", "hidden", "aria-expanded"];

// Make `old` like `fresh`, keeping every node that can stay. So focus, selection and scrolling stay too.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (READERS_OWN.includes(name)) continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  const key = node => node.id || node.nodeName;
  const spare = Map.groupBy(old.childNodes, key);
  const wanted = [...fresh.childNodes].map(node => [spare.get(key(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  let next = old.firstChild;
  for (const [kept, node] of wanted) {
    if (kept) patch(kept, node);
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
  }
}

// The first thing that begins on the screen, and where. A reader at the very top stays there.
function readersPlace() {
  const places = [...main.querySelectorAll("[id]")].map(node => [node, node.getBoundingClientRect().top]);
  return places.filter(([node, top]) => scrollY && node.offsetHeight && top >= 0).sort((a, b) => a[1] - b[1])[0] ?? [];
}

async function refresh(query) {
  const response = await fetch(withQuery(query));
  if (response.status === 204) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("main");
  if (!response.ok) throw new Error(fresh?.querySelector("p")?.textContent);
  for (const node of fresh.querySelectorAll("noscript")) node.remove();
  const [anchor, top] = readersPlace();
  main.dispatchEvent(new Event("patching"));
  document.title = page.title;
  patch(main, fresh);
  main.querySelectorAll(".lanes ol").forEach(showBranches);
  if (anchor?.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - top);
  main.dispatchEvent(new Event("patched"));
}

function tell(error) {
  trouble.hidden = false;
  for (const note of main.querySelectorAll(".pending")) note.replaceWith(Object.assign(note.cloneNode(), { className: "empty", textContent: "This could not be shown." }));
  trouble.textContent = error instanceof TypeError ? "The server has stopped, so this page is not up to date." : error.message;
}

async function keepUp() {
  while (main.dataset.nextStage) await refresh({ stage: main.dataset.nextStage });
  let took = 0;
  while (main.dataset.pollSeconds) {
    await new Promise(resolve => setTimeout(resolve, Math.max(1000 * main.dataset.pollSeconds, 3 * took)));
    if (document.hidden) continue;
    const start = performance.now();
    await refresh({ seen: main.dataset.stamp }).then(() => { trouble.hidden = true; }, tell);
    took = performance.now() - start;
  }
}

// A bookmark has the token of an earlier run. Unlike a cookie, what is stored here stays with this port.
const revive = document.getElementById("revive");
const token = location.pathname.split("/")[1];
if (served) {
  keepUp().catch(tell);
  localStorage.setItem("token", token);
} else if (revive && ![null, token].includes(localStorage.getItem("token"))) {
  revive.href = ["", localStorage.getItem("token"), location.pathname.split("/")[2]].join("/") + location.search + location.hash;
  revive.hidden = false;
}
