"""What is to be simulated."""

from dataclasses import dataclass

from ..arrays import Array
from ..errors import OstensiveError
from ..feedback.ranking import Question
from ..specs import Spec
from ..text.retrieval import retrieval_model

_RANGES = {"people": (0, 100_000), "rounds": (1, 100), "page": (1, 1_000), "seed": (0, 2**63)}


@dataclass(frozen=True)
class Design:
    study: str
    conditions: dict[str, Question]
    """By the ranker's canonical spelling."""
    people: int
    rounds: int
    page: int
    model: Spec[Array]
    seed: int

    @classmethod
    def parse(
        cls, study: str, rankers: list[str], people: int, rounds: int, page: int, policy: str, model: str, seed: int
    ) -> "Design":
        questions = [Question.parse(ranker, "judgements", policy_spec=policy) for ranker in rankers]
        conditions = {str(question.ranker): question for question in questions}
        design = cls(study, conditions, people, rounds, page, retrieval_model.parse(model), seed)
        for name, (least, most) in _RANGES.items():
            if not least <= getattr(design, name) <= most:
                raise OstensiveError(f"--{name} should be from {least} to {most:,}, not {getattr(design, name)}.")
        return design
