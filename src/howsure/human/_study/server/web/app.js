const form = document.querySelector("form");
const questions = [...form.querySelectorAll("fieldset")];
const isAnswered = (question) => question.querySelector(":checked") !== null;
const optionsOf = (question) => [...question.querySelectorAll("input")];

// Nothing can be rated until every picture shows, and every clip has been played.
const pictures = [...document.images];
const clips = [...document.querySelectorAll("audio, video")];
const isShown = (picture) => picture.complete && picture.naturalWidth > 0;
const played = new Set();
const isReady = () => pictures.every(isShown) && played.size === clips.length;
let isSaving = false;
function update() {
  for (const each of [...questions, form.querySelector("button")]) {
    each.disabled = isSaving || !isReady();
  }
  const isBroken = pictures.some((p) => p.complete && !isShown(p)) || clips.some((c) => c.error);
  document.getElementById("unshown").hidden = !isBroken;
  document.getElementById("unplayed").hidden = played.size === clips.length;
}
update();
for (const each of [...pictures, ...clips]) each.onload = each.onerror = update;
for (const clip of clips) {
  clip.onplaying = () => {
    for (const other of clips) if (other !== clip) other.pause();
    played.add(clip);
    update();
  };
}

// A picture fills the window. A click on it there gives its own size, if that is larger.
const dialog = document.querySelector("dialog");
for (const picture of pictures) {
  picture.parentElement.onclick = () => {
    dialog.className = "";
    dialog.lastChild.replaceChildren(picture.cloneNode());
    dialog.showModal();
  };
}
dialog.onclick = ({ target }) => {
  const isLarger = target.naturalWidth > target.width || target.naturalHeight > target.height;
  if (isLarger && !dialog.className) dialog.className = "whole";
  else dialog.close();
};

// The switch stays as it is from one item to the next.
const raw = document.getElementById("raw");
try {
  raw.checked = sessionStorage.raw === "true";
  raw.onchange = () => (sessionStorage.raw = raw.checked);
} catch {
  // There is no switch, or the browser stores nothing.
}

// Of a long conversation, the last turn is what the outputs answer.
for (const turn of document.querySelectorAll(".context .turn:last-child")) {
  for (const box of [turn.parentElement, turn.closest(".context")]) {
    box.scrollTop += turn.getBoundingClientRect().bottom - box.getBoundingClientRect().bottom + 16;
  }
}

// The clock starts once the images are there. A task's stops at the decision, so that the
// questions after it add nothing to its arm's time.
let shown = performance.now();
let decided = null;
addEventListener("pageshow", (event) => {
  if (event.persisted && isSaving) location.reload();
  shown = performance.now();
  decided = null;
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (isSaving || !isReady()) return;
  form.elements.seconds.value = ((decided ?? performance.now()) - shown) / 1000;
  save(new URLSearchParams(new FormData(form)));
});

// An answer counts once however often it is sent, so it is sent until the server replies.
async function save(body) {
  isSaving = true;
  update();
  onbeforeunload = (event) => event.preventDefault();
  const say = () => (document.getElementById("unsaved").hidden = false);
  setTimeout(say, 2000);
  let reply;
  for (let pause = 500; ; pause = Math.min(2 * pause, 5000)) {
    const request = { method: "POST", body, redirect: "manual", signal: AbortSignal.timeout(20000) };
    reply = await fetch(form.action, request).catch(() => null);
    if (reply && reply.status < 500 && ![408, 429].includes(reply.status)) break;
    say();
    await new Promise((resume) => setTimeout(resume, pause));
  }
  onbeforeunload = null;
  if (reply.type === "opaqueredirect") return location.assign(form.dataset.next);
  // It was refused. Sent as a plain form, it gets the page that says why.
  isSaving = false;
  update();
  form.submit();
}

function reveal() {
  for (const each of questions) each.hidden = "later" in each.dataset && !isAnswered(questions[0]);
}
reveal();
questions[0].addEventListener("change", () => {
  if ("timesTheChoice" in form.dataset) decided = performance.now();
  reveal();
});

// The start of a number that may go on, as the 1 of 10 or the minus of -2.
let typed = "";
// Whether the rater moved the focus with Tab, and so means to work the options by key.
let tabbed = false;
addEventListener("pointerdown", () => {
  typed = "";
  tabbed = false;
});

function moveOn(question) {
  const next = questions[questions.indexOf(question) + 1] ?? question;
  (next.querySelector(":checked") ?? next.querySelector("input")).focus();
  return next;
}

// A number answers the question in focus, and moves on to the next one.
function type(character) {
  let question =
    document.activeElement.closest("fieldset") ??
    questions.find((each) => !isAnswered(each)) ??
    questions[0];
  const starting = (text) => optionsOf(question).filter((o) => o.dataset.key.startsWith(text));
  const exactly = (text) => optionsOf(question).find((o) => o.dataset.key === text);
  if (typed && !starting(typed + character).length && exactly(typed)) {
    question = moveOn(question);
    typed = "";
  }
  typed += character;
  const [option, possible] = [exactly(typed), starting(typed)];
  option?.click();
  option?.focus();
  if (possible.some((each) => each !== option)) return;
  typed = "";
  if (option) moveOn(question);
}

// On an option, the browser would take these keys for a choice. A reader means to scroll.
function scrollInstead(event) {
  const page = 0.875 * innerHeight * (event.shiftKey ? -1 : 1);
  const others = tabbed ? {} : { ArrowLeft: 0, ArrowRight: 0, " ": page };
  const distance = { ArrowUp: -40, ArrowDown: 40, ...others }[event.key];
  if (distance === undefined) return;
  event.preventDefault();
  scrollBy(0, distance);
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || dialog.open || isSaving) return;
  const focused = document.activeElement;
  if (focused.matches("form input")) scrollInstead(event);
  if (event.key === "Tab") {
    typed = "";
    tabbed = true;
  } else if (event.repeat) {
    if (event.key === "Enter") event.preventDefault();
  } else if (event.key === "Enter" && !focused.matches("a, button, summary")) {
    event.preventDefault();
    typed = "";
    form.requestSubmit();
  } else if (event.key.toLowerCase() === "p") {
    document.getElementById("back")?.click();
  } else if (/^[\d.,-]$/.test(event.key)) {
    tabbed = false;
    type(event.key.replace(",", "."));
  }
});
