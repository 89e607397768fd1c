"""The operation that writes a study's report."""

from ..engine import Workspace


class ReportOperations(Workspace):
    pass
