"""One process and one port for the API, the dashboard and the Kafka consumer."""
