from tests.support.hub import excerpt, register, server, toy_fingerprint  # noqa: F401
