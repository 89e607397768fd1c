import pytest
from ostensive.app import connect

from tests.serving import Server
from tests.studies.taking_part import ARTICLES


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    directory = tmp_path_factory.mktemp("studies") / "data"
    with connect(directory) as workspace:
        workspace.index(ARTICLES, collection="everyday")
    with Server(directory) as running:
        yield running


@pytest.fixture
def researcher(server):
    with connect(server.directory) as workspace:
        yield workspace
