"""Collections and their documents."""

from typing import TYPE_CHECKING, Annotated

from ..errors import OstensiveError
from ..given import several
from .base import Study, operation
from .evaluation import EvaluationOperations
from .searching import Collection, SearchOperations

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

    @operation(command=False, writes=True)
    def build_index(
        self,
        collections: Annotated[list[str], "Their names. One that has no documents is passed over."],
        *,
        language: Annotated[str | None, "Set their language first."] = None,
    ) -> None:
        """Analyse new documents now, so that the next search or ranking does not have to."""
        from ..intake.append import append
        from ..intake.batch import Records
        from ..text.index import collection_at

        store = self._store
        names = list(filter(store.documents.collections.__contains__, several(collections)))
        for name in names if language is not None else ():
            setting = {"type": "collection", "collection": name, "language": language}
            if rejections := append(store, [Records([setting], "index")]).rejections:
                raise OstensiveError(str(rejections[0]))
        with store.compressing():
            for name in names:
                collection_at(store, name)
