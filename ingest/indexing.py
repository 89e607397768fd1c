"""Operations that read the caller's collections, topics and judgements."""

from ..engine import Workspace


class CollectionFileOperations(Workspace):
    pass
