import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from ostensive.app import connect
from ostensive.engine import OstensiveError
from ostensive.ingest import playing
from ostensive.ingest.client import Client
from ostensive.ingest.client.outbox import Counts

from tests.broker import Broker, free_ports
from tests.custody.logs import load, mixed_log, results, traces
from tests.custody.test_forget import HERS, NOT_HERS, SECRETS, USER, event
from tests.serving import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("served")) as running:
        yield running


def unbased(workspace, study):
    """A receiver gives its own arrival keys, so bases differ."""
    sessions = workspace.sessions(study=study)
    rankings = [workspace.terms(name, study=study).select("term", "score").rows() for name in sessions["session_id"]]
    return sessions.drop("study").rows(), rankings


def test_a_played_study_is_the_same_study(workspace, server):
    load(workspace, mixed_log())
    to = {"url": server.url, "key": server.admin_key, "study": "a", "into": "played", "speed": 0}
    sent = workspace.play(**to)
    assert workspace.play(**to) == {"accepted": 0, "duplicates": sent.accepted}
    assert unbased(connect(server.directory), "played") == unbased(workspace, "a")


def test_a_write_key_plays_events_into_its_own_study(workspace, server):
    workspace.append(HERS)
    with pytest.raises(OstensiveError, match="rejected 1 record.*--into"):
        workspace.play(url=server.url, key=server.write_key, speed=0)
    assert workspace.play(url=server.url, key=server.write_key, speed=0, into="default", events_only=True).accepted == 8
    connect(server.directory).forget(study="default")
    connect(server.directory).forget(rejected=True)


def test_a_wrong_key_or_address_stops_at_once(workspace, server):
    workspace.append(HERS)
    with pytest.raises(OstensiveError, match="401"):
        workspace.play(url=server.url, key="wrong")
    with pytest.raises(OstensiveError, match="cannot be reached"):
        workspace.play(url=f"http://127.0.0.1:{free_ports(1)[0]}", key="any")


def test_events_go_out_in_time_order_at_their_pace(workspace, monkeypatch):
    workspace.append([event("s", at, text=str(at)) for at in (40, 0, 10_000, 10)])

    class Receiver:
        counts, problem, now, arrivals = Counts(), None, 0.0, []

        def send(self, record):
            self.arrivals.append((record["text"], self.now))

        def flush(self, _):
            return True

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            self.now += seconds

    monkeypatch.setattr(playing, "time", receiver := Receiver())
    playing.play(receiver, playing.in_time_order(workspace._pages(workspace.export_plan(), False, "")), 4, 10, 60)
    assert receiver.arrivals == [("0", 0), ("10", 1), ("40", 4), ("10000", 64)]


def test_export_and_forget_work_through_a_server(tmp_path):
    with Server(tmp_path / "served") as server:
        served = connect(server.directory)
        load(served, [*mixed_log(), NOT_HERS, HERS])
        served.sessions()
        with Client(server.url, server.write_key, interval=0.01) as client, ThreadPoolExecutor(1) as pool:
            erasing, sent = pool.submit(served.forget, user=USER), 0
            while not erasing.done() or not sent:
                client.log("custom", name="tick", session_id="live")
                sent += client.flush(None)
        assert erasing.result().events == 7
        assert served.sessions(study="default")["events"].to_list() == [sent]
        assert server.client().post("/api/v1/events", json=HERS).json()["accepted"] == 0
        tombstone = {"type": "tombstone", "name": "x", "timestamp": "2190-01-01"}
        assert server.client(server.write_key).post("/api/v1/events", json=tombstone).json()["rejected"] == 1
        served.export(to=tmp_path / "log.parquet")
        with connect(tmp_path / "copy") as copy:
            copy.import_files(tmp_path / "log.parquet")
            assert results(copy) == results(served)
        server.kill()
    assert traces(served, "timetable", *SECRETS) == {"timetable"}


def test_a_study_is_played_to_a_topic(workspace, tmp_path):
    from kafka import KafkaConsumer

    workspace.append(HERS + NOT_HERS)
    workspace.forget(session="7")
    with Broker(tmp_path / "kafka") as broker:
        topic = broker.topic()
        sent = workspace.play(kafka=broker.address, topic=topic, speed=0).accepted
        consumer = KafkaConsumer(topic, bootstrap_servers=broker.address, auto_offset_reset="earliest")
        records, deadline = [], time.monotonic() + 60
        while len(records) < sent and time.monotonic() < deadline:
            for messages in consumer.poll(500).values():
                records += [json.loads(line) for message in messages for line in message.value.splitlines()]
        consumer.close()
    with connect(tmp_path / "copy") as copy:
        copy.append(records)
        assert copy.sessions().equals(workspace.sessions())
        assert copy.append(NOT_HERS).accepted == 0
