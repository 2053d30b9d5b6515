const form = document.querySelector("form");
const questions = [...form.querySelectorAll("fieldset")];
const isAnswered = (question) => question.querySelector(":checked") !== null;
const optionsOf = (question) => [...question.querySelectorAll("input")];

// Nothing can be rated until every picture shows.
const pictures = [...document.images];
const isShown = (picture) => picture.complete && picture.naturalWidth > 0;
function waitForPictures() {
  for (const each of [...questions, form.querySelector("button")]) {
    each.disabled = !pictures.every(isShown);
  }
  document.getElementById("unshown").hidden = !pictures.some((p) => p.complete && !isShown(p));
}
waitForPictures();
for (const each of pictures) each.onload = each.onerror = waitForPictures;

// The clock starts once the images are there. A task's stops at the decision, so that the
// questions after it add nothing to its arm's time.
let shown = performance.now();
let decided = null;
addEventListener("pageshow", () => {
  shown = performance.now();
  decided = null;
});
form.addEventListener("submit", (event) => {
  if (!pictures.every(isShown)) event.preventDefault();
  form.elements.seconds.value = ((decided ?? performance.now()) - shown) / 1000;
});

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
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const focused = document.activeElement;
  if (focused.matches("input")) scrollInstead(event);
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
