// The page's two ways to the server: the public client for logging, and calls for searching.
import { $ } from "./elements.js";

export const token = location.hash.slice(1);

// The server fills in the user, task and condition from the token, so the page never knows them.
export const log = Ostensive.start({ key: token });

const UNREACHABLE = "The server cannot be reached. Nothing is lost: please try again in a moment.";

export async function call(name, asked = {}) {
  // Feedback is computed from the log, so the log must have everything first.
  if (!(await log.flush())) throw new Error(UNREACHABLE);
  const response = await fetch(`../api/v1/participant/${name}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${token}` },
    body: JSON.stringify({ session_id: log.session_id, ...asked }),
    signal: AbortSignal.timeout(60000),
  }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (answer && response.ok) return answer;
  throw Object.assign(new Error(answer?.error ?? UNREACHABLE), { status: response?.status });
}

let turn = Promise.resolve();
let waiting = 0;

// Makes an event handler. Actions run one after another, so the log has them in the order in which they were shown.
export function action(work) {
  return (event) => {
    event?.preventDefault();
    // The second half of a double click would be logged as a second search.
    if (event?.detail > 1) return;
    waiting += 1;
    document.body.ariaBusy = "true";
    turn = turn.then(async () => {
      $("problem").textContent = "";
      try {
        await work();
      } catch (error) {
        if (error.status === 409) dispatchEvent(new Event("task-over"));
        else $("problem").textContent = error.message;
      }
      document.body.ariaBusy = String(--waiting > 0);
    });
  };
}
