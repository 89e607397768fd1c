"""Operations that read the caller's log files."""

from ..engine import Workspace


class FileOperations(Workspace):
    pass
