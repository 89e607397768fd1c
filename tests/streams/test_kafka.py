"""The consumer and the client against a real broker."""

import json
import threading
import time
from contextlib import contextmanager

import polars as pl
import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from ostensive.app import connect
from ostensive.engine import OstensiveError
from ostensive.engine.intake.activity import activity_of
from ostensive.engine.store import Store
from ostensive.ingest.client import Client
from ostensive.ingest.kafka import reading
from ostensive.ingest.kafka.consumer import Consumer

from tests.broker import Broker, free_ports
from tests.streams.waiting import until


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("kafka"), secure=True) as started:
        yield started


@pytest.fixture
def store(workspace):
    return Store.at(workspace.directory)


@contextmanager
def consuming(store, *arguments, **options):
    consumer = Consumer(store, *arguments, **options)
    consumer.start()
    try:
        yield consumer
    finally:
        consumer.stop()


def click(doc_id, **fields):
    return json.dumps({"type": "click", "session_id": "s", "timestamp": 1, "doc_id": doc_id} | fields).encode()


def rows(store, table="events"):
    with store.opened():
        return store.log.frame(f"SELECT * FROM {table}")


def clicked(store):
    return sorted(rows(store)["doc_id"])


def test_every_shape_of_message_is_stored_and_bad_ones_do_not_stop_the_stream(broker, store):
    topic = broker.topic(1)
    pretty = json.dumps(json.loads(click("pretty")), indent=2).encode()
    good = [click("one"), b"[%s,%s]" % (click("a1"), click("a2")), click("twice") + b"\r\n" + click("twice"), pretty]
    bad = [b"", None, b"\xff\xfe{", b"{not json", b"[" * 100_000, b"7", click("")]
    forged = click("last", log_writer="key:theirs", log_arrival=2**53, study="other")
    broker.produce(topic, [*good, *bad, click("one"), forged], key=b"s")
    for codec in ("gzip", "lz4", "snappy", "zstd"):
        broker.produce(topic, [click(codec, padding="x" * 500)], compression_type=codec)
    with consuming(store, broker.address, topic):
        until(lambda: "zstd" in clicked(store))
    assert clicked(store) == ["a1", "a2", "gzip", "last", "lz4", "one", "pretty", "snappy", "twice", "twice", "zstd"]
    last = rows(store).row(by_predicate=pl.col("doc_id") == "last", named=True)
    assert (last["log_writer"], last["study"]) == ("kafka", "other") and last["log_arrival"] < 2**53
    rejected = dict(rows(store, "rejected").select("origin", "reason").iter_rows())
    reasons = [rejected.pop(f"Kafka {topic}, partition 0, offset {offset}") for offset in range(4, 11)]
    assert not rejected
    assert reasons[:2] == ["is empty"] * 2 and "UTF-8" in reasons[2] and "not valid JSON" in reasons[3]


def test_a_bad_message_among_events_with_ids_is_rejected_alone_under_its_offset(broker, store):
    topic = broker.topic(1)
    a, b, c = (click(name, event_id=name) for name in "abc")
    nested = click("nested", attributes={"event_id": "x"})
    broker.produce(topic, [nested, nested, a, b[:-1], a, click("other", event_id="a"), c])
    with consuming(store, broker.address, topic):
        until(lambda: "c" in clicked(store))
    assert clicked(store) == ["a", "c", "nested"]
    assert sorted(rows(store, "rejected")["line"]) == [3, 5]


def test_it_resumes_from_the_store_and_a_new_store_reads_everything(broker, store, tmp_path):
    topic = broker.topic()
    for name in ("first", "second"):
        broker.produce(topic, [click(f"{name}{number}") for number in range(30)])
        with consuming(store, broker.address, topic) as consumer:
            until(lambda: consumer.health()["lag"] == 0)
    assert activity_of(store).totals == {"accepted": 60, "duplicates": 0, "rejected": 0}
    rebuilt = Store.at(tmp_path / "rebuilt")
    with consuming(rebuilt, broker.address, topic) as consumer:
        until(lambda: consumer.health()["lag"] == 0)
    assert clicked(rebuilt) == clicked(store)


def test_what_was_forgotten_stays_out_when_it_is_delivered_again(broker, workspace, store):
    topic = broker.topic(1)
    theirs = [click("a", user_id="gone"), click("b", event_id="b"), click("", user_id="gone")]
    broker.produce(topic, [*theirs, click("kept", session_id="t")])
    with consuming(store, broker.address, topic) as consumer:
        until(lambda: consumer.health()["lag"] == 0)
        workspace.forget(user="gone")
    assert rows(store, "offsets")["next_offset"].item() == 4 and not rows(store, "rejected").height
    with store.opened():
        reading.write_offsets(store.log, rows(store, "offsets")["topic"].item(), {0: 0})
    broker.produce(topic, [click("later", session_id="t")])
    with consuming(store, broker.address, topic):
        until(lambda: "later" in clicked(store))
    assert clicked(store) == ["kept", "later"]
    assert activity_of(store).totals["duplicates"] == 3
    assert not rows(store, "rejected").height


def test_records_and_offsets_commit_together_or_not_at_all(broker, store, monkeypatch):
    def failing(*arguments):
        write_offsets(*arguments)
        raise OstensiveError("The disk is full.")

    topic, write_offsets = broker.topic(1), reading.write_offsets
    broker.produce(topic, [click("a"), b"bad"])
    monkeypatch.setattr(reading, "write_offsets", failing)
    with consuming(store, broker.address, topic) as consumer:
        assert until(lambda: consumer.health()["problem"]) == "The disk is full."
        assert [rows(store, table).height for table in ("events", "rejected", "offsets")] == [0, 0, 0]
        monkeypatch.undo()
        until(lambda: consumer.health()["lag"] == 0)
    assert (clicked(store), rows(store, "rejected").height, rows(store, "offsets")["next_offset"].item()) == (
        ["a"],
        1,
        2,
    )


def test_aborted_transactions_are_left_out(broker, store):
    topic = broker.topic(1)
    with KafkaProducer(bootstrap_servers=broker.address, transactional_id=topic) as producer:
        producer.init_transactions()
        for name, end in (("aborted", producer.abort_transaction), ("committed", producer.commit_transaction)):
            producer.begin_transaction()
            producer.send(topic, click(name)).get(60)
            end()
    with consuming(store, broker.address, topic) as consumer:
        until(lambda: clicked(store) and consumer.health()["lag"] == 0)
    assert clicked(store) == ["committed"]


def test_expired_messages_are_reported_and_a_remade_topic_is_read_from_its_start(broker, store):
    topic = broker.topic(1)
    broker.produce(topic, [click("a")])
    with consuming(store, broker.address, topic):
        until(lambda: clicked(store))
    broker.produce(topic, [click("gone"), click("gone too"), click("b")])
    with KafkaAdminClient(bootstrap_servers=broker.address) as admin:
        admin.delete_records({TopicPartition(topic, 0): 3})
        with consuming(store, broker.address, topic) as consumer:
            until(lambda: clicked(store) == ["a", "b"])
            assert consumer.health()["missed"] == 2
        admin.delete_topics([topic])
        until(lambda: topic not in admin.list_topics())
    broker.produce(broker.topic(1, topic), map(click, "cdefg"))
    with consuming(store, broker.address, topic):
        until(lambda: "g" in clicked(store))
    assert clicked(store) == list("abcdefg")


def test_sasl_and_tls_pass_through_and_a_wrong_password_is_named(broker, store, tmp_path):
    def settings(**changed):
        lines = (f"{name} = {json.dumps(value)}\n" for name, value in (broker.secure_settings | changed).items())
        (tmp_path / "kafka.toml").write_text("".join(lines))
        return tmp_path / "kafka.toml"

    topic = broker.topic()
    with Client(kafka=broker.secure_address, topic=topic, kafka_settings=broker.secure_settings) as client:
        client.session().click("a")
    wrong = settings(sasl_plain_password="hunter2", bootstrap_timeout_ms=2000)
    with consuming(store, broker.secure_address, topic, settings=wrong) as consumer:
        problem = until(lambda: "uthentication" in (consumer.health()["problem"] or "") and consumer.health())
        assert not problem["ok"] and "hunter2" not in str(problem)
    with consuming(store, broker.secure_address, topic, settings=settings()):
        until(lambda: clicked(store) == ["a"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("security.protocol=SSL", "should be TOML"),
        ('sasl_mechanisms = "PLAIN"', "Did you mean 'sasl_mechanism'"),
        ("enable_auto_commit = true", "cannot set enable_auto_commit"),
        ('security_protocol = "TLS"', "should be one of"),
    ],
)
def test_bad_settings_are_refused_at_once(store, tmp_path, text, message):
    (tmp_path / "kafka.toml").write_text(text)
    with pytest.raises(OstensiveError, match=message):
        Consumer(store, "127.0.0.1:1", "events", settings=tmp_path / "kafka.toml")


def test_waiting_for_a_broker_leaves_no_threads_behind(store, tmp_path):
    (tmp_path / "kafka.toml").write_text("bootstrap_timeout_ms = 50")
    before = set(threading.enumerate())
    with consuming(store, f"127.0.0.1:{free_ports(1)[0]}", "events", settings=tmp_path / "kafka.toml") as consumer:
        assert "refused" in until(lambda: consumer.health()["problem"]).lower()
    until(lambda: set(threading.enumerate()) <= before, 10)


def test_the_client_keys_messages_by_session(broker):
    topic = broker.topic()
    with Client(kafka=broker.address, topic=topic) as client:
        for number in range(300):
            client.session(f"s{number % 3}").click(number)
        client.document("huge", "word " * 400_000)
    assert (client.counts.accepted, client.counts.dropped) == (300, 1)
    found = {}
    with KafkaConsumer(topic, bootstrap_servers=broker.address, auto_offset_reset="earliest") as consumer:
        while sum(map(len, found.values())) < 300:
            message = next(consumer)
            found.setdefault(message.key, []).extend(json.loads(line)["doc_id"] for line in message.value.splitlines())
    assert found == {b"s%d" % first: list(range(first, 300, 3)) for first in range(3)}


def test_a_group_divides_the_sessions_and_shares_documents_and_erasures(broker, workspace, store, tmp_path):
    topic, other = broker.topic(4), Store.at(tmp_path / "other")
    with (
        Client(kafka=broker.address, topic=topic, interval=0.01) as client,
        consuming(store, broker.address, topic, topic),
    ):
        client.document("early", "sent before the second server joined")
        until(lambda: rows(store, "documents").height)
        sent = 0
        with consuming(other, broker.address, topic, topic) as second:
            # Events keep coming while the partitions change hands.
            while not second.health()["partitions"] or sent < 200:
                client.session(f"before{sent % 20}").click(sent)
                sent += 1
                time.sleep(0.002)
            for number in range(20):
                client.session(f"after{number}", user_id="ann").query("secret")
                client.session(f"after{number}").click(sent + number)
            workspace.append({"type": "document", "doc_id": "local", "text": "not from the topic"})
            until(lambda: rows(store).height + rows(other).height >= sent + 40)
            until(lambda: sorted(rows(other, "documents")["doc_id"]) == ["early", "local"])
            both = pl.concat([rows(store), rows(other)])
            assert sorted(both["doc_id"].drop_nulls().cast(int)) == list(range(sent + 20))
            ours, theirs = ({*rows(each).filter(user_id="ann")["session_id"]} for each in (store, other))
            assert ours and theirs and not ours & theirs
            workspace.forget(user="ann")
            until(lambda: not rows(other).filter(pl.col("session_id").str.starts_with("after")).height)
    assert rows(store).height + rows(other).height == sent
    assert rows(store, "documents").height == 2
    with connect(other.directory) as theirs:
        assert theirs.append(json.loads(click("again", user_id="ann"))).accepted == 0


def test_in_a_group_an_imported_tombstone_erases_nothing(broker, workspace, store, tmp_path):
    topic, cutoff = broker.topic(2), {"type": "tombstone", "name": "0" * 32, "timestamp": "2026-01-01T00:00:00Z"}
    with connect(tmp_path / "other") as theirs:
        other = Store.at(theirs.directory)
        for each in (workspace, theirs):
            each.append([json.loads(click("old")), json.loads(click("ann's", session_id="t", user_id="ann"))])
        theirs.append(cutoff)
        workspace.forget(user="ann")
        workspace.append(cutoff | {"study": "elsewhere"})
        with consuming(store, broker.address, topic, topic), consuming(other, broker.address, topic, topic):
            until(lambda: "ann's" not in clicked(other))
            # Documents follow tombstones through the shared topic.
            theirs.append({"type": "document", "doc_id": "d", "text": "last"})
            until(lambda: rows(store, "documents").height)
        assert clicked(store) == clicked(other) == ["old"]
        assert "elsewhere" not in rows(other, "tombstones")["study"]
