"""What a study file may say."""

from collections import Counter
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, field_validator, model_validator

from ...engine.errors import OstensiveError, unknown
from ...engine.feedback import policies, rankers
from ...engine.feedback.ranking import Question
from ...engine.text.retrieval import retrieval_model

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100), Field(strict=False)]
Prose = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=50_000)]

_SPECS = {"ranker": rankers.ranker, "policy": policies.policy, "model": retrieval_model}


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(str(unknown("key", key, cls.model_fields)))
        return given


class Task(_Table):
    id: Name
    scenario: Prose


class Practice(_Table):
    scenario: Prose
    minutes: Annotated[float, Field(gt=0, le=1440)] | None = None


class Condition(_Table):
    name: Name
    mode: Literal["none", "hidden", "explicit", "interactive"]
    ranker: str = "f4po"
    policy: str | None = None
    model: str = "bm25"
    related_searches: bool = False
    more_like_this: bool = False

    @field_validator(*_SPECS)
    @classmethod
    def _canonical(cls, spec: str | None, field: Any) -> str | None:
        try:
            return None if spec is None else str(_SPECS[field.field_name].parse(spec))
        except OstensiveError as error:
            raise ValueError(str(error)) from None

    @cached_property
    def question(self) -> Question:
        policy = self.policy or ("interactive" if self.mode == "interactive" else "per_document")
        return Question.parse(self.ranker, "auto", policy_spec=policy)


class Rating(_Table):
    item: Name
    text: Prose
    low: Prose = "Not at all"
    high: Prose = "Extremely"
    points: Annotated[int, Field(ge=2, le=11)] = 5
    only_with_terms: bool = False


_USUAL_QUESTIONS = [
    Rating(item="satisfaction", text="How satisfied are you with this search?"),
    Rating(item="term_usefulness", text="How useful were the words that the system gave you?", only_with_terms=True),
]


class Design(_Table):
    name: Name
    collection: Annotated[str, Field(strict=False, min_length=1)]
    title: Prose = "Search study"
    consent: Prose
    design: Literal["within", "between"] = "within"
    minutes: Annotated[float, Field(gt=0, le=1440)] | None = None
    practice: Practice | None = None
    task: Annotated[list[Task], Field(min_length=1, max_length=60)]
    condition: Annotated[list[Condition], Field(min_length=1, max_length=60)]
    question: Annotated[list[Rating], Field(max_length=60)] = _USUAL_QUESTIONS

    @field_validator("task", "condition", "question")
    @classmethod
    def _distinct(cls, tables: list[Any], field: Any) -> list[Any]:
        key = {"task": "id", "condition": "name", "question": "item"}[field.field_name]
        for value, count in Counter(getattr(table, key) for table in tables).items():
            if count > 1:
                raise ValueError(f"{count} have the {key} {value!r}")
        return tables

    @model_validator(mode="after")
    def _enough_tasks(self) -> Self:
        if self.design == "within" and len(self.task) < len(self.condition):
            raise ValueError(
                f"design: within subjects, {len(self.condition)} conditions need at least as many tasks. Add tasks, "
                'or set design = "between"'
            )
        return self

    def fixed(self) -> dict[str, Any]:
        """What cannot change once someone has started, by key. Wording and time limits can."""
        return {
            "collection": self.collection,
            "design": self.design,
            "practice": self.practice is None,
            "task": [task.id for task in self.task],
            "condition": [condition.model_dump() for condition in self.condition],
            "question": [(each.item, each.points, each.only_with_terms) for each in self.question],
        }


def design_of(given: Any, origin: str) -> Design:
    """Every mistake is reported at once, each with its key."""
    try:
        return Design.model_validate(given)
    except ValidationError as invalid:
        raise OstensiveError("\n".join(_mistake(origin, error) for error in invalid.errors()[:20])) from None


def _mistake(origin: str, error: Any) -> str:
    place = "".join(f" {part + 1}" if isinstance(part, int) else f", {part}" for part in error["loc"])
    key = error["loc"][-1] if error["loc"] else ""
    reasons = {
        "missing": "is missing",
        "string_too_short": "is empty",
        "model_type": "should be a table of keys",
        "list_type": f"should be written as one or more [[{key}]] tables",
    }
    reason = reasons.get(error["type"]) or error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{origin}{place}: {reason.rstrip('.')}."
