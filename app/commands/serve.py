"""`ostensive serve`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from ..cli import data_option
from ..connection import directory_of
from . import host_option, port_option


def _setting(flag: str, **details: Any) -> Callable[[Any], Any]:
    variable = "OSTENSIVE_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, envvar=variable, show_envvar=True, show_default=True, **details)


@click.command("serve")
@data_option
@host_option
@port_option
@_setting("--rate", type=click.IntRange(1), help="Requests a second for a write key from one address. By default 5000.")
@_setting("--kafka", metavar="HOST:PORT", help="Consume records from these Kafka brokers, separated by commas.")
@_setting("--topic", default="ostensive", help="The Kafka topic.")
@_setting("--group", help="The consumer group. By default this store has its own.")
@_setting(
    "--kafka-settings",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file of settings for the Kafka consumer, such as SASL and TLS.",
)
@click.option("--study", help="The study of Kafka records that name none. By default `default`.")
def command(
    data: str | None,
    host: str,
    port: int | None,
    rate: int | None,
    kafka: str | None,
    topic: str,
    group: str | None,
    kafka_settings: Path | None,
    study: str | None,
) -> None:
    """Serve the HTTP API and the dashboard, and consume a Kafka topic."""
    source = click.get_current_context().get_parameter_source
    for name in () if kafka else ("topic", "group", "kafka_settings", "study"):
        if source(name) is click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--{name.replace('_', '-')} needs --kafka HOST:PORT.")
    directory = directory_of(data)
    from ...ingest.http.limits import DEFAULT_RATE
    from ..server.running import serve

    companions = []
    if kafka:
        from ..server.consuming import consuming

        companions.append(
            partial(consuming, servers=kafka, topic=topic, group=group, settings=kafka_settings, study=study)
        )
    serve(directory, host, port, rate=rate or DEFAULT_RATE, companions=companions)
