// Logs a search session from a web page to an Ostensive server. No call throws or blocks.
(() => {
  "use strict";
  const servedFrom = document.currentScript?.src.replace(/\/[^/]*$/, "");
  const BATCH_CHARACTERS = 150000; // At most 450 kB as UTF-8.
  const BEACON_CHARACTERS = 20000; // Browsers allow 64 kB of beacons in flight.
  const MAX_QUEUE_CHARACTERS = 2000000; // Leaves most of the site's storage to the site.
  const LONGEST_PAUSE = 30000;

  // Storage may be full or forbidden, and even naming it can throw.
  const attempt = (work) => {
    try {
      return work();
    } catch {
      return undefined;
    }
  };

  // crypto.randomUUID is missing on plain-HTTP pages.
  const newId = () =>
    Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");

  // Events that the server has not acknowledged. Each has its own storage item, so tabs never overwrite one another.
  function openQueue(url) {
    const prefix = `ostensive:event:${url}:`;
    const entries = new Map();
    let size = 0;
    const hold = (name, entry) => {
      entries.set(name, entry);
      size += entry.line.length;
    };
    return {
      entries,
      // Take over what closed pages left behind. If another tab sends it too, the server keeps one copy.
      adopt() {
        const names = attempt(() => Object.keys(localStorage)) ?? [];
        names
          .filter((name) => name.startsWith(prefix) && !entries.has(name))
          .map((name) => [name, attempt(() => JSON.parse(localStorage.getItem(name)))])
          .filter(([, entry]) => typeof entry?.line === "string")
          .sort(([, a], [, b]) => a.at - b.at)
          .forEach(([name, entry]) => hold(name, entry));
      },
      add(entry) {
        if (size + entry.line.length > MAX_QUEUE_CHARACTERS) throw new Error("the queue is full");
        const name = prefix + newId();
        hold(name, entry);
        entry.stored = attempt(() => (localStorage.setItem(name, JSON.stringify({ ...entry, stored: true })), true));
      },
      remove(batch) {
        for (const [name, entry] of batch) {
          if (entries.delete(name)) size -= entry.line.length;
          attempt(() => localStorage.removeItem(name));
        }
      },
    };
  }

  // The first of the entries that were logged with one key, up to a size.
  function firstBatch(entries, limit) {
    const batch = [];
    for (const pair of entries) {
      limit -= pair[1].line.length + 1;
      if (batch.length && (limit < 0 || pair[1].key !== batch[0][1].key)) break;
      batch.push(pair);
    }
    return batch;
  }

  // The tab's session, with its latest sequence number and time.
  function openSession(name, id) {
    const saved = () => attempt(() => JSON.parse(sessionStorage.getItem(name)));
    const save = (open) => attempt(() => sessionStorage.setItem(name, JSON.stringify({ ...state, open })));
    let state = saved();
    // A tab opened from another starts with a copy of its storage, in which the session is still open.
    const copied = state?.open && state.open !== page && !document.wasDiscarded;
    if (!state || (id ? state.id !== id : copied)) state = { id: id ?? newId(), seq: 0, time: 0 };
    save(page);
    addEventListener("pagehide", () => save(false));
    addEventListener("pageshow", () => {
      state = saved() ?? state;
      save(page);
    });
    return {
      id: () => state.id,
      renew(next) {
        state = { id: next ?? newId(), seq: 0, time: 0 };
        save(page);
      },
      stamp() {
        const latest = saved();
        state = { id: state.id, seq: state.seq + 1, time: Math.max(state.time, Date.now()) };
        save(latest ? latest.open : page);
        return { session_id: state.id, event_id: newId(), seq: state.seq, timestamp: state.time };
      },
    };
  }

  const page = newId();

  function start({ url = servedFrom, key = "", session_id, interval = 500, onDrop, ...shared } = {}) {
    url = String(url ?? "").replace(/\/+$/, "");
    const queue = openQueue(url);
    const identity = JSON.stringify([url, key, shared.study, shared.user_id, shared.condition, shared.task]);
    const session = openSession(`ostensive:session:${identity}`, session_id == null ? undefined : String(session_id));
    const counts = { accepted: 0, duplicates: 0, rejected: 0, dropped: 0 };
    const address = (batch) => `${url}/api/v1/events?key=${encodeURIComponent(batch[0][1].key)}`;
    const body = (batch) => batch.map(([, entry]) => entry.line).join("\n");
    let timer, sending, leaving;
    let pause = 0;
    let notBefore = 0;

    function drop(count, reason) {
      counts.dropped += count;
      console.warn(`Ostensive dropped ${count} event(s): ${reason}`);
      attempt(() => onDrop?.(count, reason));
    }

    function later(delay) {
      timer ??= setTimeout(() => {
        timer = undefined;
        flush();
      }, delay);
    }

    // A string body goes as text/plain, which another origin may send without a preflight request.
    async function post(batch) {
      const signal = AbortSignal.timeout?.(30000);
      const response = await fetch(address(batch), { method: "POST", body: body(batch), credentials: "omit", signal });
      const answer = await response.json().catch(() => null);
      if (Number.isInteger(answer?.accepted)) {
        for (const name of ["accepted", "duplicates", "rejected"]) counts[name] += answer[name];
        if (answer.rejected) console.warn(`Ostensive rejected ${answer.rejected} event(s)`, answer);
      } else if (response.status === 413 && batch.length > 1) {
        await post(batch.slice(0, batch.length >> 1));
        await post(batch.slice(batch.length >> 1));
      } else if (response.status >= 400 && response.status < 500 && ![408, 429].includes(response.status)) {
        drop(batch.length, `the server answered ${response.status} ${JSON.stringify(answer)}`);
      } else {
        notBefore = performance.now() + 1000 * (Number(response.headers.get("Retry-After")) || 0);
        throw new Error(`the server answered ${response.status}`);
      }
      queue.remove(batch);
    }

    async function drain() {
      try {
        if (performance.now() < notBefore) throw new Error("the server asked for a pause");
        while (queue.entries.size) await post(firstBatch(queue.entries, BATCH_CHARACTERS));
        pause = 0;
        return true;
      } catch {
        pause = Math.min(2 * pause || 500, LONGEST_PAUSE);
        later(Math.max(notBefore - performance.now(), pause * (0.5 + Math.random() / 2)));
        return false;
      }
    }

    // Resolves to whether the server has answered for everything logged so far. If not, it keeps trying.
    async function flush() {
      do {
        sending ??= drain().finally(() => (sending = undefined));
        if (!(await sending)) return false;
      } while (queue.entries.size);
      return true;
    }

    // A beacon has no answer, so its events stay queued until a later request is acknowledged.
    function beacon() {
      let waiting = [...queue.entries].filter(([, entry]) => !entry.beaconed);
      while (waiting.length && navigator.onLine) {
        const batch = firstBatch(waiting, BEACON_CHARACTERS);
        if (attempt(() => navigator.sendBeacon(address(batch), body(batch)))) {
          for (const [, entry] of batch) entry.beaconed = true;
        }
        waiting = waiting.slice(batch.length);
      }
    }

    function log(type, fields) {
      try {
        const stamp = session.stamp();
        const given = Object.entries({ ...shared, ...fields }).filter(([, value]) => value != null);
        const line = JSON.stringify({ type, ...stamp, ...Object.fromEntries(given) });
        queue.add({ key, line, at: stamp.timestamp });
        if (leaving || document.visibilityState === "hidden") beacon();
        later(interval);
      } catch (error) {
        drop(1, error.message);
      }
    }

    function search(type, text, fields) {
      const query_id = fields?.query_id ?? newId();
      log(type, { ...fields, text, query_id });
      return query_id;
    }

    async function terms({ timeout = 5000, ...options } = {}) {
      try {
        const signal = AbortSignal.timeout(timeout);
        const expired = new Promise((resolve) => signal.addEventListener("abort", () => resolve(false)));
        if (!(await Promise.race([flush(), expired]))) throw new Error("the session's events are not acknowledged yet");
        const query = new URLSearchParams({ ...(shared.study && { study: shared.study }), ...options });
        const response = await fetch(`${url}/api/v1/sessions/${encodeURIComponent(session.id())}/terms?${query}`, {
          headers: { Authorization: `Bearer ${key}` },
          credentials: "omit",
          signal,
        });
        if (!response.ok) throw new Error(`the server answered ${response.status} ${await response.text()}`);
        return await response.json();
      } catch (error) {
        console.warn(`Ostensive has no suggestions: ${error.message}`);
        return [];
      }
    }

    function resume() {
      leaving = false;
      queue.adopt();
      if (queue.entries.size) flush();
    }

    addEventListener("online", resume);
    addEventListener("pageshow", resume);
    addEventListener("pagehide", (event) => {
      leaving = true;
      beacon();
      const lost = [...queue.entries.values()].filter((entry) => !entry.stored && !entry.beaconed).length;
      if (lost && !event.persisted) drop(lost, "the page closed, and the browser would not store or send them");
    });
    document.addEventListener("visibilitychange", () => (document.visibilityState === "hidden" ? beacon() : resume()));
    resume();

    return {
      get session_id() {
        return session.id();
      },
      get pending() {
        return queue.entries.size;
      },
      counts,
      log,
      flush,
      terms,
      newSession(id, fields) {
        session.renew(id == null ? undefined : String(id));
        Object.assign(shared, fields);
        return session.id();
      },
      query: (text, fields) => search("query", text, fields),
      feedback: (text, fields) => search("feedback", text, fields),
      click: (doc_id, fields) => log("click", { doc_id, ...fields }),
      view: (doc_id, fields) => log("view", { doc_id, ...fields }),
      judgement: (doc_id, grade, fields) => log("judgement", { doc_id, grade, ...fields }),
      document: (doc_id, text, fields) => log("document", { doc_id, text, ...fields }),
      termAdded: (term, fields) => log("term_added", { term, ...fields }),
      termRemoved: (term, fields) => log("term_removed", { term, ...fields }),
      rating: (item, value, fields) => log("rating", { item, value, ...fields }),
      end: (fields) => log("session_ended", fields),
    };
  }

  window.Ostensive = { start };
})();
