"""The admin key, the write keys, and the token with which the local CLI reaches its server."""

from hmac import compare_digest

from ....engine.intake.confinement import key_writer
from ..callers import ADMIN, Caller
from ..service import Service


def identify(service: Service, token: str) -> Caller | None:
    if (key := service.keyring.find(token)) is None:
        return ADMIN if compare_digest(token.encode(), service.local_token.encode()) else None
    if key.study is None:
        return ADMIN
    return Caller(key_writer(key.name), key.study, False, key.suggestions, (key.study, *key.collections), key.rate)
