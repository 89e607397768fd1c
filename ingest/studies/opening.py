"""Opening a study to its participants, and closing it."""

import secrets
import tomllib

from ...engine.errors import OstensiveError
from ...engine.store import Store
from ...engine.text.catalogue import snapshot_of
from ..http.keyring import Keyring
from .assignments import begun_in
from .counterbalancing import latin_square
from .design import design_of
from .register import Study, find_study, study_named

MAX_PARTICIPANTS = 10_000
MAX_CHARACTERS = 1_000_000


def open_study(store: Store, text: str, origin: str, participants: int | None) -> Study:
    if len(text) > MAX_CHARACTERS:
        raise OstensiveError(f"{origin}: a study file may have {MAX_CHARACTERS:,} characters.")
    if participants is not None and not 1 <= participants <= MAX_PARTICIPANTS:
        raise OstensiveError(f"--participants should be from 1 to {MAX_PARTICIPANTS:,}, not {participants}.")
    try:
        design = design_of(tomllib.loads(text), origin)
    except (ValueError, RecursionError) as error:
        raise OstensiveError(f"{origin}: is not valid TOML: {error}.") from None
    try:
        # This also builds the index, which the first participant would otherwise wait for.
        snapshot_of(store, design.collection)
    except OstensiveError as error:
        raise OstensiveError(f"{origin}, collection: {error}") from None
    # Participants' sessions have ids that can be guessed, and a session belongs to whoever writes to it first.
    for key in Keyring(store.directory).keys().values():
        if key.secret and key.study == design.name:
            raise OstensiveError(
                f"{origin}, name: the write key {key.name!r} logs to the study {design.name!r}. Choose another name."
            )
    with store.writing:
        old = find_study(store.directory, design.name)
        if old is None and design.name in store.events.studies:
            raise OstensiveError(f"{origin}, name: the log already has a study {design.name!r}. Choose another name.")
        if old and begun_in(store, old):
            if changed := [key for key, value in design.fixed().items() if value != old.design.fixed()[key]]:
                raise OstensiveError(
                    f"{origin}, {changed[0]}: cannot change, because participants have started. Give the study a new "
                    "name, or erase a pilot's sessions with `ostensive forget --study`."
                )
            square = old.square
        else:
            square = latin_square(len(design.task), len(design.condition))
        balanced = len(design.task) if design.design == "within" else len(design.condition)
        invited = max(participants or 0, old.invited) if old else participants or balanced
        study = Study(
            design=design, square=square, secret=old.secret if old else secrets.token_hex(32), invited=invited
        )
        study.save(store.directory)
    return study


def close_study(store: Store, name: str) -> None:
    with store.writing:
        study_named(store.directory, name).model_copy(update={"closed": True}).save(store.directory)
