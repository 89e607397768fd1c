// One search task: the query, its results, and the terms that feedback adds or suggests.
import { $, fill, make } from "./elements.js";
import { closeDocument, describe, openDocument } from "./reader.js";
import { action, call, log } from "./server.js";

const PAGE = 10;
const MARK_FIRST = "Open a document and mark it as useful first.";
let task;

const say = (text) => ($("status").textContent = text);
const visibleQuery = (typed = $("words").value) => [typed.trim(), ...task.added].join(" ").trim();
// Lets the server catch up with the session before the next search needs it.
const prepare = () => call("prepare").catch(() => {});

// `screen` is the server's account of the session so far, which is how a reload resumes.
export async function startSearching({ offers, latest, added, suggested, grades, opened }) {
  task = { offers, added, suggested, grades: new Map(grades), opened: new Set(opened), query_id: latest?.query_id };
  for (const name of ["improve", "suggest", "like"]) $(name).hidden = !offers[name];
  $("words").value = latest?.typed ?? "";
  $("results").replaceChildren();
  $("pages").hidden = $("related").hidden = true;
  say("Search, open the documents that look promising, and mark how useful they are.");
  drawTerms();
  if (latest?.search) show(await call("search", { search: { ...latest.search, skip: latest.skip } }));
}

export function stopReading() {
  const closed = closeDocument();
  if (closed !== undefined && history.state?.reading) history.replaceState(null, "");
  return closed;
}

async function search({ improve, like } = {}) {
  const typed = $("words").value;
  if (!like && !visibleQuery()) return say("Type some words to search for.");
  const found = await call("search", { search: { text: visibleQuery(), improve, like } });
  if (improve && found.type !== "feedback") return say(MARK_FIRST);
  for (const term of found.added) log.termAdded(term, { source: "system", hidden: !improve });
  if (improve) task.added.push(...found.added);
  const fields = {
    results: found.results.map((result) => result.doc_id),
    total_hits: found.total_hits,
    attributes: { typed, search: found.search },
  };
  const text = like ? undefined : visibleQuery(typed);
  task.query_id = found.type === "feedback" ? log.feedback(text, fields) : log.query(text, fields);
  task.suggested = [];
  drawTerms();
  show(found, improve && (found.added.length ? `Added: ${found.added.join(", ")}.` : "No new words were added."));
}

async function turnPage(step) {
  const skip = task.found.search.skip + step;
  if (skip < 0 || skip >= task.found.total_hits) return;
  const found = await call("search", { search: { ...task.found.search, skip } });
  const results = found.results.map((result) => result.doc_id);
  log.log("page", { results, first_rank: skip + 1, query_id: task.query_id });
  show(found);
  $("status").focus();
}

function show(found, remark) {
  const { results, search: asked, total_hits } = (task.found = found);
  drawResults();
  // The number of matches is left out, because it would give hidden terms away.
  const range = `${asked.like ? "Similar documents" : "Results"} ${asked.skip + 1} to ${asked.skip + results.length}.`;
  say([remark, results.length ? range : "Nothing was found. Try other words."].filter(Boolean).join(" "));
  $("pages").hidden = total_hits <= PAGE;
  $("previous").disabled = !asked.skip;
  $("next").disabled = asked.skip + PAGE >= total_hits;
  if (task.offers.related && !asked.skip) showRelated(found);
}

function drawResults() {
  const items = task.found.results.map(({ doc_id, rank, title }) => {
    const className = task.opened.has(doc_id) ? "opened" : "";
    const link = make("a", { href: location.hash, className, dir: "auto", onclick: action(() => read(doc_id, rank)) }, title);
    const grade = task.grades.get(doc_id);
    const mark = grade ? `Useful: ${describe(grade)}` : className && "Opened";
    return make("li", { value: rank }, link, ...(mark ? [make("span", {}, mark)] : []));
  });
  $("results").replaceChildren(...items);
}

async function read(doc_id, rank) {
  const found = await call("document", { doc_id, text: visibleQuery() });
  stopReading();
  log.click(doc_id, { rank, query_id: task.query_id });
  task.opened.add(doc_id);
  openDocument(found, doc_id, task.query_id, task.grades);
  // So that the browser's back button returns to the results and does not leave the study.
  history.pushState({ reading: true }, "");
}

function backToResults() {
  const closed = closeDocument();
  if (closed === undefined) return;
  prepare();
  drawResults();
  $("results").querySelectorAll("a")[task.found.results.findIndex((result) => result.doc_id === closed)]?.focus();
  return closed;
}

function leaveDocument() {
  const closed = backToResults();
  if (closed !== undefined && history.state?.reading) history.back();
  return closed;
}

// Results do not wait for these.
async function showRelated(found) {
  fill("related", []);
  const { queries = [] } = await call("related", { text: found.search.text }).catch(() => ({}));
  if (task.found !== found) return;
  const follow = async (text) => {
    log.log("custom", { name: "related_search", query_id: task.query_id, attributes: { text } });
    for (const term of [...task.added]) remove(term);
    $("words").value = text;
    await search();
    $("status").focus();
  };
  fill("related", queries.map((text) => make("button", { onclick: action(() => follow(text)) }, text)));
}

async function suggest() {
  const { terms, basis } = await call("suggest");
  if (!terms.length) return say(basis ? "There are no more words to suggest." : MARK_FIRST);
  log.log("terms_suggested", { terms, basis });
  task.suggested = terms;
  drawTerms();
  say(`${terms.length} words suggested.`);
  $("suggested-title").focus();
}

function remove(term) {
  log.termRemoved(term);
  task.added = task.added.filter((other) => other !== term);
}

function toggle(term, list, index) {
  const removing = task.added.includes(term);
  if (removing) remove(term);
  else {
    log.termAdded(term, { source: "suggestion" });
    task.added.push(term);
  }
  prepare();
  drawTerms();
  say(`${removing ? "Removed" : "Added"} “${term}”. Search again to see the effect.`);
  const buttons = $(list).querySelectorAll("button");
  (buttons[Math.min(index, buttons.length - 1)] ?? $("words")).focus();
}

function drawTerms() {
  const draw = (list, properties) => {
    const button = (term, index) =>
      make("button", { onclick: action(() => toggle(term, list, index)), ...properties(term) }, term);
    fill(list, task[list].map(button));
  };
  draw("added", (term) => ({ ariaLabel: `Remove ${term}` }));
  draw("suggested", (term) => ({ ariaPressed: String(task.added.includes(term)) }));
}

$("query").onsubmit = action(search);
$("improve").onclick = action(() => search({ improve: true }));
$("suggest").onclick = action(suggest);
$("previous").onclick = action(() => turnPage(-PAGE));
$("next").onclick = action(() => turnPage(PAGE));
$("back").onclick = leaveDocument;
$("like").onclick = action(async () => {
  const like = leaveDocument();
  if (like === undefined) return;
  await search({ like });
  $("status").focus();
});
addEventListener("popstate", backToResults);
