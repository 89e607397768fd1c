"""Kill the server again and again under HTTP and Kafka load, kill the broker once, and count what is in the log.

python -m tests.streams.crashes ROUNDS
"""

import json
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from itertools import count
from pathlib import Path

import duckdb
import httpx
from kafka import KafkaProducer

from tests.broker import Broker
from tests.serving import Server
from tests.streams.waiting import until


class Load:
    """Senders that note what they sent and what was acknowledged. Every event has a document id of its own."""

    def __init__(self, server, broker, topic):
        self.sent, self.acknowledged = set(), {"http": set(), "kafka": set()}
        self.interrupted = 0
        self._stopping = threading.Event()
        self._threads = [
            threading.Thread(target=self._post, args=(server, "patient", True)),
            threading.Thread(target=self._post, args=(server, "hasty", False)),
            threading.Thread(target=self._produce, args=(broker, topic)),
        ]

    def _batches(self, sender):
        rng = random.Random(sender)
        for number in count():
            if self._stopping.is_set():
                return
            names = [f"{sender}-{number}-{each}" for each in range(rng.choice((1, 5, 50)))]
            session = {"type": "click", "session_id": f"{sender}-{number // 20}", "timestamp": 1_767_225_600 + number}
            events = [session | {"doc_id": name} | ({"event_id": name} if number % 2 else {}) for name in names]
            self.sent.update(names)
            yield names, session["session_id"], "\n".join(map(json.dumps, events)).encode()

    def _post(self, server, sender, retries):
        # What the hasty sender loses stays lost, so nothing covers up for an answer given before the commit.
        with server.client(server.write_key) as http:
            for names, _, body in self._batches(sender):
                while not self._stopping.is_set():
                    try:
                        if http.post("/api/v1/events", content=body).status_code == 200:
                            self.acknowledged["http"].update(names)
                            break
                    except httpx.ConnectError:
                        pass
                    except httpx.TransportError:
                        self.interrupted += 1
                    time.sleep(0.1)
                    if not retries:
                        break

    def _produce(self, broker, topic):
        with KafkaProducer(bootstrap_servers=broker.address, linger_ms=20, reconnect_backoff_max_ms=500) as producer:
            for number, (names, session, body) in enumerate(self._batches("kafka")):
                for _ in range(1 if number % 10 else 2):
                    sent = producer.send(topic, body, session.encode())
                    sent.add_callback(lambda _, names=names: self.acknowledged["kafka"].update(names))
                time.sleep(0.01)
            producer.flush(120)

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        for thread in self._threads:
            thread.join()


def run(rounds, directory, broker):
    rng, topic = random.Random(rounds), broker.topic()
    with Server(directory, "--kafka", broker.address, "--topic", topic) as server, server.client() as admin:

        def kafka():
            return admin.get("/healthz").json()["kafka"]

        with Load(server, broker, topic) as load:
            for number in range(rounds):
                before = len(load.acknowledged["http"])
                until(lambda before=before: kafka()["ok"] and len(load.acknowledged["http"]) > before)
                if number == rounds // 2:
                    broker.kill()
                    until(lambda: kafka()["problem"])
                    assert admin.get("/healthz").json()["status"] == "degraded"
                    broker.start()
                    until(lambda: kafka()["ok"])
                time.sleep(rng.uniform(0.05, 1))
                server.kill()
                server.start()
        time.sleep(1.5)
        until(lambda: kafka()["lag"] == 0)
    with duckdb.connect(directory / "log.duckdb", read_only=True) as log:
        stored = Counter(name for (name,) in log.execute("SELECT doc_id FROM events").fetchall())
        [(rejected,)] = log.execute("SELECT count(*) FROM rejected").fetchall()
    return {
        "rounds": rounds,
        "requests cut off": load.interrupted,
        **{f"acknowledged over {way}": len(names) for way, names in load.acknowledged.items()},
        "stored": stored.total(),
        "lost": len(set.union(*load.acknowledged.values()) - stored.keys()),
        "duplicated": stored.total() - len(stored),
        "never sent": len(stored.keys() - load.sent),
        "rejected": rejected,
    }


def faults(counts):
    return {name: counts[name] for name in ("lost", "duplicated", "never sent", "rejected") if counts[name]}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Broker(Path(scratch, "kafka")) as started:
        result = run(int(sys.argv[1]) if sys.argv[1:] else 50, Path(scratch, "data"), started)
    print("\n".join(f"{name}: {value:,}" for name, value in result.items()))
    sys.exit(1 if faults(result) else 0)
