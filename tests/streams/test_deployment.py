"""The server and the broker as docker-compose.yml runs them, and what survives their being killed."""

import json
import re
import shlex
import subprocess
import sys

import pytest
from ostensive.ingest.client import Client

from tests.broker import SERVICES, Broker
from tests.needs import ROOT, program
from tests.serving import Server
from tests.streams import crashes
from tests.streams.waiting import until


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("kafka")) as started:
        yield started


def test_compose_accepts_the_file_and_publishes_only_on_loopback():
    command = [program("docker-compose"), "config", "--format", "json"]
    services = json.loads(subprocess.run(command, cwd=ROOT, check=True, capture_output=True).stdout)["services"]
    assert services.keys() == {"kafka", "ostensive"}
    for service in services.values():
        assert [port["host_ip"] for port in service["ports"]] == ["127.0.0.1"]
        assert service["healthcheck"]["test"] and service["volumes"][0]["type"] == "volume"


def test_the_image_is_given_every_package_and_drops_root():
    dockerfile = (ROOT / "Dockerfile").read_text()
    copied = {name for line in re.findall(r"(?m)^COPY (.*) \S+$", dockerfile) for name in shlex.split(line)}
    packages = set(re.findall(r'(?m)^"ostensive\.\w+" = "(\w+)"', (ROOT / "pyproject.toml").read_text()))
    assert packages and packages <= copied
    assert all((ROOT / name).exists() for name in copied)
    assert copied == set(re.findall(r"(?m)^!(.*)", (ROOT / ".dockerignore").read_text()))
    assert re.findall(r"(?m)^USER (.*)", dockerfile) == ["ostensive"]


def test_the_compose_command_and_health_check_work_natively(broker, tmp_path):
    here = {"0.0.0.0": "127.0.0.1", "8000": "0", "kafka:19092": broker.internal_address}
    command, *options = (here.get(word, word) for word in SERVICES["ostensive"]["command"])
    assert command == "serve"
    with Server(tmp_path, *options) as server, server.client() as admin:
        _, _, *check = SERVICES["ostensive"]["healthcheck"]["test"]
        subprocess.run([sys.executable, *(word.replace(":8000", f":{server.port}") for word in check)], check=True)
        with Client(kafka=broker.address) as client:
            client.session("s1").query("solar power")
        until(lambda: "ostensive_records_accepted_total 1.0" in admin.get("/metrics").text)
        until(lambda: 'ostensive_consumer_lag{source="kafka"} 0.0' in admin.get("/metrics").text)
        assert admin.get("/healthz").json()["kafka"]["partitions"] == [0, 1, 2, 3]
        assert server.stop() == 0


def test_kills_and_a_broker_restart_lose_and_duplicate_nothing(broker, tmp_path):
    counts = crashes.run(3, tmp_path, broker)
    assert not crashes.faults(counts)
    assert counts["acknowledged over http"] and counts["acknowledged over kafka"]
