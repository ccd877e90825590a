
// The page of a conversation. It follows page.js, whose `refresh` sends the events "patching" and "patched".

const topOf = node => node.getBoundingClientRect().top;

// A link leads to an entry, in which the text that was searched for may lie far down.
function showHit() {
  const place = document.getElementById(location.hash.slice(1));
  const entry = place?.matches(".anchor") ? place.parentElement : place;
  (entry?.querySelector("mark") ?? main.querySelector(".chosen mark"))?.scrollIntoView({ block: "center" });
}

// The links to all prompts, and the index of the last one that has reached the top of the screen.
function promptsAndCurrent() {
  const links = [...main.querySelectorAll("#prompts a")];
  const first = Number(main.querySelector(".conversation").dataset.first);
  const line = document.getElementById("prompts").getBoundingClientRect().height + 32;
  const isAtBottom = scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 1;
  const current = links.findLastIndex(link => {
    const prompt = document.getElementById(`at-${link.dataset.seq}`);
    if (!prompt) return Number(link.dataset.seq) < first;
    // At the bottom of the page, a prompt cannot come to the top.
    return topOf(prompt) <= line || (isAtBottom && link.hash === location.hash);
  });
  return [links, current];
}

function showCurrentPrompt() {
  if (!document.getElementById("prompts")) return;
  const [links, current] = promptsAndCurrent();
  links.forEach((link, i) => { link.ariaCurrent = i === current ? "true" : null; });
  const words = current < 0 ? `${links.length} prompts` : `${current + 1} of ${links.length} · ${links[current].textContent}`;
  main.querySelector("#prompts summary").textContent = words;
  for (const button of main.querySelectorAll("[data-step]")) {
    button.hidden = false;
    button.ariaDisabled = !links[current + Number(button.dataset.step)];
  }
}

// The rest of a text is added where it was cut, so the page must not move.
async function showMore(link) {
  const top = scrollY;
  history.replaceState(null, "", link.search + location.hash);
  await refresh({}).catch(tell);
  scrollTo(scrollX, top);
}

if (main.querySelector(".conversation")) {
  let follows = false;
  main.addEventListener("patching", () => {
    const end = document.getElementById("end");
    follows = !end.dataset.lastPart && topOf(end) > 0 && topOf(end) <= innerHeight;
  });
  main.addEventListener("patched", () => {
    const end = document.getElementById("end");
    if (follows && end.dataset.lastPart) location.replace(`${end.dataset.lastPart}#end`);
    else if (follows && topOf(end) > innerHeight) end.scrollIntoView({ block: "end" });
    showCurrentPrompt();
  });
  main.addEventListener("click", event => {
    const step = event.target.closest("[data-step]"), more = event.target.closest("[data-more]");
    if (step) {
      const [links, current] = promptsAndCurrent();
      links[current + Number(step.dataset.step)]?.click();
    }
    if (more && !(event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      showMore(more);
    }
    const list = main.querySelector("#prompts details[open]");
    if (list && !event.target.closest("#prompts summary")) list.open = false;
  });
  main.querySelector("#prompts details")?.addEventListener("toggle", () => {
    main.querySelector("#prompts [aria-current]")?.scrollIntoView({ block: "nearest" });
  });
  for (const type of ["scroll", "hashchange", "load"]) addEventListener(type, showCurrentPrompt, { passive: true });
  // After Back or a reload, the browser restores where the reader was.
  if (performance.getEntriesByType("navigation")[0]?.type === "navigate") addEventListener("load", showHit);
}
