// Taking a participant through a study: consent, then for each task a search and its questions.
import { $, make, showScreen } from "./elements.js";
import { startSearching, stopReading } from "./search.js";
import { action, call, log, token } from "./server.js";

let screen, ticking;
let ranOut = false;

const taskName = () => (screen.place ? `Task ${screen.place} of ${screen.tasks}` : "Practice");

async function show(next) {
  screen = next;
  stopClock();
  $("study-title").textContent = screen.title;
  if (screen.session_id && screen.session_id !== log.session_id) log.newSession(screen.session_id);
  const limit = screen.minutes ? `You have up to ${screen.minutes} minute${screen.minutes === 1 ? "" : "s"}.` : "";
  if (screen.stage === "consent") {
    const first = screen.place ? `Next is the first of ${screen.tasks} tasks.` : "Next is a practice task.";
    notice("Before you start", screen.consent, screen.place && screen.tasks === 1 ? limit : `${first} ${limit}`, "I agree, start");
  } else if (screen.stage === "ready") {
    notice(taskName(), "Take a break if you like, and start when you are ready.", limit, "Start");
  } else if (screen.stage === "questions") ask();
  else if (screen.stage === "search") await searchScreen();
  else notice("Thank you", "You have finished, and your answers are saved. You can close this page.");
}

function notice(heading, text, next = "", button = "") {
  $("notice-text").textContent = text;
  $("notice-next").textContent = next;
  $("proceed").textContent = button;
  $("proceed").hidden = !button;
  showScreen("notice", heading);
}

async function searchScreen() {
  ranOut = false;
  if (screen.seconds_left === 0) return timeIsUp();
  $("scenario").textContent = screen.scenario;
  showScreen("task", taskName());
  if (screen.seconds_left !== null) startClock(Date.now() + 1000 * screen.seconds_left);
  await startSearching(screen);
}

function startClock(deadline) {
  const tick = () => {
    const left = Math.max(Math.ceil((deadline - Date.now()) / 1000), 0);
    $("clock").textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")} left`;
    if (left) return;
    stopClock();
    action(timeIsUp)();
  };
  ticking = setInterval(tick, 500);
  tick();
}

function stopClock() {
  clearInterval(ticking);
  $("clock").textContent = "";
}

async function finish(reason) {
  $("confirm").close();
  if (screen.stage === "search") {
    stopClock();
    stopReading();
    log.end({ attributes: { reason } });
    screen.stage = "ended";
  }
  await refresh();
}

function timeIsUp() {
  ranOut = true;
  return finish("time limit");
}

function ask() {
  const scales = screen.questions.map(({ text, low, high, points }, number) => {
    const choices = Array.from({ length: points }, (_, index) => {
      const end = index === 0 ? ` – ${low}` : index === points - 1 ? ` – ${high}` : "";
      const radio = make("input", { type: "radio", name: `question-${number}`, value: index + 1, required: true });
      return make("label", {}, radio, `${index + 1}${end}`);
    });
    return make("fieldset", {}, make("legend", {}, text), ...choices);
  });
  $("scales").replaceChildren(...scales);
  showScreen("questions", ranOut ? "Time is up. How did it go?" : "How did it go?");
}

async function answer() {
  if (screen.stage === "questions") {
    const answers = new FormData($("answers"));
    screen.questions.forEach(({ item }, number) => log.rating(item, Number(answers.get(`question-${number}`))));
    screen.stage = "answered";
  }
  await refresh();
}

async function refresh() {
  let next;
  try {
    next = await call("screen");
  } catch (error) {
    screen = { stage: "interrupted" };
    if (error.status === 401) return notice("This link does not work", "It may be incomplete, or the study may have ended.");
    return notice("Please wait a moment", error.message, "", "Try again");
  }
  await show(next);
}

$("proceed").onclick = action(async () => {
  if (screen.stage === "interrupted") return refresh();
  await show(await call("begin", { place: screen.place, timestamp: Date.now() }));
});
$("finish").onclick = () => $("confirm").showModal();
$("stay").onclick = () => $("confirm").close();
$("leave").onclick = action(() => finish("finished"));
$("answers").onsubmit = action(answer);
addEventListener("task-over", action(timeIsUp));
addEventListener("hashchange", () => location.reload());

if (token) action(refresh)();
else notice("You need a personal link", "Open the link that you were given. Researchers make links with “ostensive study”.");
