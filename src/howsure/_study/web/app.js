const form = document.querySelector("form");
const questions = [...form.querySelectorAll("fieldset")];
const isAnswered = (question) => question.querySelector(":checked") !== null;

// The clock starts once the images are there. A task's stops at the decision, so that the
// questions after it add nothing to its arm's time.
let shown = performance.now();
let decided = null;
addEventListener("pageshow", () => {
  shown = performance.now();
  decided = null;
});
form.addEventListener("submit", () => {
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

// A digit answers the question in focus, and moves on to the next one.
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const focused = document.activeElement;
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  if (event.key === "Enter" && !focused.matches("a, button, summary")) {
    event.preventDefault();
    return form.requestSubmit();
  }
  if (event.key.toLowerCase() === "p") return document.getElementById("back")?.click();
  const question =
    focused.closest("fieldset") ?? questions.find((each) => !isAnswered(each)) ?? questions[0];
  const option = [...question.querySelectorAll("input")].find((o) => o.dataset.key === event.key);
  if (!option || !event.key || event.repeat) return;
  option.click();
  const next = questions[questions.indexOf(question) + 1];
  (next ? (next.querySelector(":checked") ?? next.querySelector("input")) : option).focus();
});
