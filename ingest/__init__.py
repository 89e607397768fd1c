"""Ways into the log: files, HTTP, Kafka and the clients."""
