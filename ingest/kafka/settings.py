"""Connection settings, which pass through to kafka-python under its own names."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer

Connected = TypeVar("Connected", KafkaConsumer, KafkaProducer, KafkaAdminClient)

_PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")


def checked_settings(servers: str, topic: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Settings for any kind of client. Mistakes that no amount of retrying would cure raise ValueError."""
    addresses = [server.strip() for server in servers.split(",")]
    if not all(re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?", address) for address in addresses):
        raise ValueError(f"{servers!r} should be Kafka's HOST:PORT, or several with commas between them.")
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,240}", topic):
        raise ValueError(f"{topic!r} cannot name a topic: use up to 240 letters, digits, dots, hyphens or underscores.")
    known = {*KafkaConsumer.DEFAULT_CONFIG, *KafkaProducer.DEFAULT_CONFIG}
    for name in given.keys() - known:
        close = get_close_matches(name.replace(".", "_"), known, n=1)
        advice = f" Did you mean {close[0]!r}?" if close else ""
        raise ValueError(f"{name!r} is not a setting of kafka-python.{advice}")
    if given.get("security_protocol", "SSL") not in _PROTOCOLS:
        raise ValueError(f"security_protocol should be one of {', '.join(_PROTOCOLS)}.")
    return {"bootstrap_servers": addresses, "bootstrap_timeout_ms": 5_000, "metrics_enabled": False} | dict(given)


def connect(kind: type[Connected], settings: Mapping[str, Any]) -> Connected:
    """A client with those of the settings that its kind takes."""
    networks = []

    def network(**configuration: Any) -> Any:
        networks.append(kind.DEFAULT_CONFIG["kafka_client"](**configuration))
        return networks[0]

    taken: dict[str, Any] = {name: value for name, value in settings.items() if name in kind.DEFAULT_CONFIG}
    taken["kafka_client"] = network
    try:
        return kind(**taken)
    except Exception:
        # A constructor that fails leaves its network thread running, and an outage would pile them up.
        for opened in networks:
            opened.close()
        raise
