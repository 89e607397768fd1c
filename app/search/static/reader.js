// Reading one document: its text, its usefulness slider, and the time spent on it.
import { $, make } from "./elements.js";
import { log } from "./server.js";

const SETTLING_MS = 1000;
let open, settling;

export const describe = (grade) => (grade ? `${grade} of 10` : "Not useful");

// `grades` holds the standing judgements by document, and is kept up to date.
export function openDocument({ title, parts }, doc_id, query_id, grades) {
  open = { doc_id, query_id, grades, since: performance.now() };
  $("document-title").textContent = title;
  const text = document.createDocumentFragment();
  parts.forEach((part, index) => text.append(index % 2 ? make("b", {}, part) : part));
  $("document-text").replaceChildren(text);
  $("grade").value = grades.get(doc_id) ?? 0;
  showGrade();
  $("listing").hidden = true;
  $("document").hidden = false;
  $("document-title").focus();
}

// Returns the id of the document that was open, if one was.
export function closeDocument() {
  const closed = open?.doc_id;
  pause();
  open = undefined;
  $("document").hidden = true;
  $("listing").hidden = false;
  return closed;
}

function showGrade() {
  $("grade-shown").textContent = $("grade").ariaValueText = describe($("grade").valueAsNumber);
}

function judge() {
  clearTimeout(settling);
  const grade = $("grade").valueAsNumber;
  if (!open || grade === (open.grades.get(open.doc_id) ?? 0)) return;
  open.grades.set(open.doc_id, grade);
  log.judgement(open.doc_id, grade, { query_id: open.query_id });
}

function pause() {
  judge();
  if (open?.since === undefined) return;
  log.view(open.doc_id, { dwell_ms: Math.round(performance.now() - open.since), query_id: open.query_id });
  open.since = undefined;
}

$("grade").oninput = showGrade;
// Arrow keys pass through every grade on the way, and only the one that they stop at is a judgement.
$("grade").onchange = () => {
  clearTimeout(settling);
  settling = setTimeout(judge, SETTLING_MS);
};

// Time in another tab is not reading time.
addEventListener("pagehide", pause);
document.addEventListener("visibilitychange", () => {
  if (document.hidden) pause();
  else if (open) open.since ??= performance.now();
});
