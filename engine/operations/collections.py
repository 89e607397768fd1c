"""Collections and their documents."""

from typing import TYPE_CHECKING, Annotated

from .base import Study, operation
from .evaluation import EvaluationOperations
from .searching import Collection, SearchOperations, several

if TYPE_CHECKING:
    import polars as pl


class CollectionOperations(SearchOperations, EvaluationOperations):
    @operation()
    def collections(self) -> "pl.DataFrame":
        """List the collections, with their size, revision and language."""
        from ..text.catalogue import collection_rows

        return collection_rows(self._store)

    @operation()
    def documents(
        self,
        doc_ids: Annotated[list[str], "The documents' ids."],
        *,
        collection: Collection = None,
        session: Annotated[str | None, "Use this session's collection, and the snippets that it saw."] = None,
        study: Study = None,
    ) -> "pl.DataFrame":
        """Show the title and text of documents. Both are empty for an id that is not known."""
        from ..replay.finding import find_session
        from ..text.catalogue import current_documents, one_collection

        replay = None if session is None else find_session(self._store, session, study)
        name = replay.names["collection"][0] if replay and not collection else one_collection(self._store, collection)
        return current_documents(self._store, name, several(doc_ids), replay)

    @operation(command=False)
    def build_index(self, *, collection: Collection = None) -> None:
        """Analyse a collection's new documents now, so that the next search or ranking does not have to."""
        from ..text.catalogue import snapshot_of

        snapshot_of(self._store, collection)
