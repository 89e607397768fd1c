"""Running a study with real participants."""

from typing import TYPE_CHECKING, Annotated

from ...engine import Workspace
from ...engine.operations.base import AnyStudy, operation

if TYPE_CHECKING:
    import polars as pl


class StudyOperations(Workspace):
    @operation(command=False, writes=True)
    def open_study(
        self,
        text: Annotated[str, "The text of a study file."],
        *,
        participants: Annotated[int | None, "How many links. By default, enough for one balanced round."] = None,
        origin: Annotated[str, "What to call the file in messages."] = "The study file",
    ) -> "pl.DataFrame":
        """Check a study's design and open it to participants, or update it. Lists them with their links."""
        from .opening import open_study
        from .progress import progress_rows

        return progress_rows(self._store, [open_study(self._store, text, origin, participants)])

    @operation(command=False, writes=True)
    def close_study(self, study: Annotated[str, "The study's name."]) -> None:
        """Stop a study's links from working. Its log stays, and opening it again brings the same links back."""
        from .opening import close_study

        close_study(self._store, study)

    @operation(command=False)
    def participants(self, *, study: AnyStudy = None) -> "pl.DataFrame":
        """List the participants, with how far each has got and the path of their link."""
        from .progress import progress_rows
        from .register import every_study, study_named

        studies = every_study(self.directory) if study is None else [study_named(self.directory, study)]
        return progress_rows(self._store, studies)
