import pytest
from ostensive.engine import kernel


@pytest.fixture(params=["interpreted", "compiled"])
def loops(request, monkeypatch):
    form = {"interpreted": lambda self, _: self.interpreted, "compiled": lambda self, _: self.compiled()}
    monkeypatch.setattr(kernel.Kernel, "sized", form[request.param])
