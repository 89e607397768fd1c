"""Operations that send the log elsewhere: to the caller's files, a server or a topic."""

from ..engine import Workspace


class SendingOperations(Workspace):
    pass
