"""Reading records from Kafka."""
