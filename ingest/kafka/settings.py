"""Connection settings, which pass through to kafka-python under its own names."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from kafka import KafkaConsumer, KafkaProducer

DEFAULT_TOPIC = "ostensive"


def settings_for(
    client: type[KafkaConsumer] | type[KafkaProducer], servers: str, given: Mapping[str, Any]
) -> dict[str, Any]:
    """Those of the settings that this kind of client takes, so that one file serves both kinds."""
    known = KafkaConsumer.DEFAULT_CONFIG.keys() | KafkaProducer.DEFAULT_CONFIG.keys()
    for name in given.keys() - known:
        close = get_close_matches(name.replace(".", "_"), known, n=1)
        advice = f" Did you mean {close[0]!r}?" if close else ""
        raise ValueError(f"{name!r} is not a setting of kafka-python.{advice}")
    taken = {name: value for name, value in given.items() if name in client.DEFAULT_CONFIG}
    return {"bootstrap_servers": [server.strip() for server in servers.split(",")], "metrics_enabled": False} | taken
