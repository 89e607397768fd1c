"""Reading test collections and thesauri: documents, topics, qrels and runs."""
