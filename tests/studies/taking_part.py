"""Study files, and participants who act through the API."""

import time

from ostensive.app.demo.loading import DATA

ARTICLES = DATA / "articles.jsonl"
TASKS = ["bread", "tomato", "bike", "sleep", "heating", "puppy"]


def study_file(name, *conditions, tasks=2, extra=""):
    """Each condition is the inside of a TOML table."""
    listed = ", ".join(f'{{id = "{task}", scenario = "Find out about {task}."}}' for task in TASKS[:tasks])
    systems = ", ".join(f"{{{condition}}}" for condition in conditions)
    head = f'name = "{name}"\ncollection = "everyday"\nconsent = "We log what you do."\n'
    return f"{head}task = [{listed}]\ncondition = [{systems}]\n{extra}"


class Person:
    def __init__(self, server, link):
        self.token = link.partition("#")[2]
        self.http = server.client(self.token)
        self.session_id = ""

    def post(self, name, **asked):
        return self.http.post(f"/api/v1/participant/{name}", json={"session_id": self.session_id} | asked)

    def call(self, name, **asked):
        response = self.post(name, **asked)
        assert response.status_code == 200, response.text
        return response.json()

    def begin(self):
        screen = self.call("begin", place=self.call("screen")["place"], timestamp=int(time.time() * 1000))
        self.session_id = screen["session_id"]
        return screen

    def send(self, kind, **fields):
        event = {"type": kind, "session_id": self.session_id, "timestamp": time.time()} | fields
        return self.http.post("/api/v1/events", json=event)

    def log(self, kind, **fields):
        assert self.send(kind, **fields).json()["accepted"] == 1
