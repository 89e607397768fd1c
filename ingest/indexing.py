"""Operations that read the caller's collections, topics and judgements."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

from ..engine import Workspace
from ..engine.errors import OstensiveError, unknown
from ..engine.given import several
from ..engine.operations import evaluation, searching
from ..engine.operations.base import operation
from ..engine.results import Result, Summary

if TYPE_CHECKING:
    import polars as pl

Encoding = Annotated[str | None, "The files' text encoding, such as windows-1252. By default UTF-8."]
Qrels = Annotated[Path | str, "The relevance judgements: TREC, SMART or BEIR qrels, or a table."]
TOPICS = "The topics: TREC, SMART, a table, or an id and a query on each line."


class CollectionFileOperations(Workspace):
    @operation(local=True, writes=True)
    def index(
        self,
        files: Annotated[list[Path] | Path | str, "Files, folders, globs or zip archives; - is standard input."],
        *,
        collection: Annotated[str | None, "The collection. By default the study's, which is `default`."] = None,
        study: Annotated[str | None, "Use the collection that is named after this study."] = None,
        language: Annotated[
            str | None, "For stop words and stemming, such as finnish or none. At first english."
        ] = None,
        id_field: Annotated[str | None, "The column with each document's id."] = None,
        title_field: Annotated[str | None, "The column with its title."] = None,
        text_field: Annotated[list[str] | None, "A column with its text. Several are joined."] = None,
        encoding: Encoding = None,
    ) -> Summary:
        """Add documents to a collection: tables, TREC SGML, SMART or text files. A known id gets a new version."""
        from ..schemas.records import Language
        from .collections.documents import DocumentFiles, Fields
        from .files.reading.sources import Settings

        if language is not None and language.lower() not in get_args(Language):
            raise unknown("language", language, get_args(Language))
        fields = Fields(id_field, title_field, tuple(several(text_field)))
        documents = DocumentFiles(files, collection or study, fields, Settings(encoding=encoding))
        summary = self.append(documents.batches())
        if not any(summary.values()):
            raise OstensiveError("There are no documents in these files.")
        self.build_index(sorted(documents.collections), language=language and language.lower())
        return summary

    @operation(local=True)
    def thesaurus(
        self,
        query: searching.Words,
        *,
        file: Annotated[
            Path | str | None, "Solr synonyms or a table of relations. Without one it is automatic."
        ] = None,
        method: searching.Method = "cooccurrence",
        top: searching.TermsEach = 5,
        search: Annotated[bool, "Also search the collection with the expanded query."] = False,
        collection: searching.Collection = None,
        encoding: Encoding = None,
    ) -> Result:
        """Expand a query from a thesaurus file, or with the terms that the collection links to its words."""
        from .collections.thesauri import read_thesaurus

        entries = None if file is None else read_thesaurus(file, encoding)
        expanded = self.thesaurus_terms(query, entries=entries, method=method, top=top, collection=collection)
        if search:
            expanded["results"] = self.search(expanded.query, collection=collection).results
        return expanded

    @operation(local=True)
    def evaluate(
        self,
        *,
        qrels: Qrels,
        run: Annotated[Path | str | None, "Evaluate this run: TREC's six columns, or a table."] = None,
        topics: Annotated[Path | str | None, f"Evaluate a search of the collection. {TOPICS}"] = None,
        study: evaluation.EvaluatedStudy = None,
        measure: evaluation.Measures = None,
        each: evaluation.Each = False,
        collection: searching.Collection = None,
        model: searching.Model = "bm25",
        encoding: Encoding = None,
    ) -> "pl.DataFrame":
        """Measure a run, a search for each topic, or a study's logged results against relevance judgements."""
        from .collections.judgements import aligned, aligned_run, read_qrels, read_run, read_topics

        judged = read_qrels(qrels, encoding)
        return self.evaluate_frames(
            judged,
            run=None if run is None else aligned_run(read_run(run, encoding), judged),
            topics=None if topics is None else aligned(read_topics(topics, encoding), judged),
            study=study,
            measure=measure,
            each=each,
            collection=collection,
            model=model,
        )

    @operation(local=True, writes=True)
    def simulate(
        self,
        *,
        topics: Annotated[Path | str, TOPICS],
        qrels: Qrels,
        collection: searching.Collection = None,
        study: evaluation.NewStudy = "simulated",
        ranker: evaluation.Conditions = None,
        people: evaluation.People = 0,
        rounds: evaluation.Rounds = 3,
        page: evaluation.Page = 10,
        policy: evaluation.SystemPolicy = "top",
        model: searching.Model = "bm25",
        seed: evaluation.Seed = 1,
        each: evaluation.Each = False,
        encoding: Encoding = None,
    ) -> Result:
        """Write a study of simulated searchers, and count the relevant documents that each ranker showed them."""
        from .collections.judgements import aligned, read_qrels, read_topics

        judged = read_qrels(qrels, encoding)
        return self.simulate_frames(
            aligned(read_topics(topics, encoding), judged), judged, collection=collection, study=study, ranker=ranker,
            people=people, rounds=rounds, page=page, policy=policy, model=model, seed=seed, each=each,
        )  # fmt: skip
