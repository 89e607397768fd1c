"""A real Apache Kafka on loopback, run from its Maven Central artifacts with the settings in docker-compose.yml.

with Broker(directory) as broker:
    topic = broker.topic()
    ... broker.address ...
"""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import yaml
from filelock import FileLock
from kafka import KafkaAdminClient, KafkaProducer

from tests.needs import ROOT, missing, program

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
VERSION = SERVICES["kafka"]["image"].split(":")[1]
POM = f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>ostensive</groupId><artifactId>test-broker</artifactId><version>1</version>
<dependencies><dependency>
<groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{VERSION}</version>
</dependency></dependencies></project>"""


def jars():
    """The broker's libraries, fetched once into the user's cache."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ostensive-tests"
    cache.mkdir(parents=True, exist_ok=True)
    libraries = cache / f"kafka-{VERSION}"
    with FileLock(cache / "kafka.lock"), tempfile.TemporaryDirectory(dir=cache) as scratch:
        if not libraries.exists():
            Path(scratch, "pom.xml").write_text(POM)
            goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
            command = [program("mvn"), "--quiet", "--batch-mode", goal, "-DoutputDirectory=jars"]
            fetched = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
            if fetched.returncode:
                missing(f"needs Apache Kafka from Maven Central: {fetched.stdout[-500:]}")
            Path(scratch, "jars").rename(libraries)
    return libraries


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [opened.getsockname()[1] for opened in sockets]
    for opened in sockets:
        opened.close()
    return ports


class Broker:
    def __init__(self, directory, secure=False):
        """With `secure`, it also listens with SASL over TLS at `secure_address`, for `secure_settings`."""
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self._java = [program("java"), "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{jars()}/*"]
        self._process = None
        self.address, self.internal_address, controller, self.secure_address = (
            f"127.0.0.1:{port}" for port in free_ports(4)
        )
        environment = dict(SERVICES["kafka"]["environment"])
        cluster = environment.pop("CLUSTER_ID")
        del environment["KAFKA_HEAP_OPTS"]
        # The image makes its properties from these names in the same way.
        settings = {name.removeprefix("KAFKA_").lower().replace("_", "."): value for name, value in environment.items()}
        settings |= {"log.dirs": self.directory / "log", "log.cleaner.dedupe.buffer.size": 2**21}
        if secure:
            self._secure(settings)
        text = "".join(f"{name}={value}\n" for name, value in settings.items())
        for theirs, ours in {
            "//:9092": self.address,
            "//127.0.0.1:9092": self.address,
            "//:19092": self.internal_address,
            "//kafka:19092": self.internal_address,
        }.items():
            text = text.replace(f"{theirs},", f"//{ours},").replace(f"{theirs}\n", f"//{ours}\n")
        self._properties = self.directory / "server.properties"
        self._properties.write_text(text.replace("localhost:9093", controller))
        formatting = ["kafka.tools.StorageTool", "format", "--cluster-id", cluster, "--config", self._properties]
        formatted = subprocess.run([*self._java, *formatting], capture_output=True, text=True)
        assert formatted.returncode == 0, formatted.stdout + formatted.stderr

    def _secure(self, settings):
        keys, certificate = self.directory / "keys.p12", self.directory / "broker.pem"
        keytool = [program("keytool"), "-keystore", keys, "-storepass", "for-tests", "-alias", "broker"]
        for action in (
            ["-genkeypair", "-keyalg", "EC", "-dname", "CN=127.0.0.1", "-ext", "san=ip:127.0.0.1"],
            ["-exportcert", "-rfc", "-file", certificate],
        ):
            subprocess.run([*keytool, *action], check=True, capture_output=True)
        for name in ("listeners", "advertised.listeners"):
            settings[name] += f",SECURE://{self.secure_address}"
        settings["listener.security.protocol.map"] += ",SECURE:SASL_SSL"
        login = 'org.apache.kafka.common.security.plain.PlainLoginModule required user_reader="secret";'
        settings |= {
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.secure.plain.sasl.jaas.config": login,
            "ssl.keystore.type": "PKCS12",
            "ssl.keystore.location": keys,
            "ssl.keystore.password": "for-tests",
        }
        self.secure_settings = {
            "security_protocol": "SASL_SSL",
            "sasl_mechanism": "PLAIN",
            "sasl_plain_username": "reader",
            "sasl_plain_password": "secret",
            "ssl_cafile": str(certificate),
        }

    def start(self):
        output = self.directory / "output.txt"
        with output.open("ab") as sink:
            self._process = subprocess.Popen([*self._java, "kafka.Kafka", self._properties], stdout=sink, stderr=sink)
        try:
            deadline = time.monotonic() + 180
            while not self._is_listening():
                assert self._process.poll() is None and time.monotonic() < deadline, output.read_text()
                time.sleep(0.1)
            KafkaAdminClient(bootstrap_servers=self.address, bootstrap_timeout_ms=180_000).close()
        except BaseException:
            self.kill()
            raise

    def _is_listening(self):
        host, port = self.address.split(":")
        with socket.socket() as probe:
            return probe.connect_ex((host, int(port))) == 0

    def kill(self):
        self._process.kill()
        self._process.wait()

    def topic(self, partitions=3, name=None):
        """Make a topic and return its name."""
        name = name or f"test-{uuid.uuid4().hex[:8]}"
        with KafkaAdminClient(bootstrap_servers=self.address) as admin:
            admin.create_topics({name: {"num_partitions": partitions, "replication_factor": 1}}, wait_for_metadata=True)
        return name

    def produce(self, topic, values, key=None, partition=None, **settings):
        with KafkaProducer(bootstrap_servers=self.address, linger_ms=20, batch_size=262_144, **settings) as producer:
            for sent in [producer.send(topic, value, key, partition=partition) for value in values]:
                sent.get(60)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.directory / "log")
