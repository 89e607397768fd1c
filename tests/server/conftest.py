import pytest

from tests.serving import Server


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """One server for the tests that do not stop it. Each of them keeps to studies of its own."""
    with Server(tmp_path_factory.mktemp("served")) as running:
        yield running
    assert running.process.returncode == 0
    assert "Traceback" not in running.output, running.output


@pytest.fixture
def study(request):
    return request.node.name


@pytest.fixture
def key_for(server, study):
    """Makes a write key for the test's study, and returns a client that sends it."""
    from ostensive.ingest.http.keyring import Keyring

    def make(suggestions=False, collections=(), rate=None):
        keyring = Keyring(server.directory)
        key = keyring.create(f"k{len(keyring.keys())}", study, suggestions, collections, rate)
        client = server.client(key.secret)
        client.key = key
        return client

    return make
