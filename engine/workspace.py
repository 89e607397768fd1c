"""The one door to a data directory."""

from .operations.analytics import AnalyticsOperations
from .operations.collections import CollectionOperations
from .operations.custody import CustodyOperations
from .operations.experiments import ExperimentOperations
from .operations.feedback import FeedbackOperations
from .operations.health import HealthOperations
from .operations.log import LogOperations
from .operations.sessions import SessionOperations


class Workspace(
    LogOperations,
    SessionOperations,
    FeedbackOperations,
    ExperimentOperations,
    CollectionOperations,
    AnalyticsOperations,
    HealthOperations,
    CustodyOperations,
):
    """Every operation on the log in a data directory. Tables come back as Polars frames."""
