"""The canonical form of a module, and its fingerprint."""

from __future__ import annotations

from contextlib import suppress
from hashlib import sha256

from .._binary.binary import Binary
from .._spirv import Draft, Error

# It goes into the hash. Users store fingerprints, so any change of them needs a new version.
FINGERPRINT_VERSION = 1
_HEADER_SIZE = 20


def canonical_words(draft: Draft) -> bytes:
    """Its instructions, with ids by first mention. Where words may be ids or not, numbers count."""
    with suppress(Error):
        draft.renumber()
    return draft.build()[_HEADER_SIZE:]


def fingerprint(module: Binary) -> str:
    draft = Draft(module)
    draft.strip_debug()
    draft.remove_unused(True)
    with suppress(Error):  # an unknown instruction may depend on the order
        draft.sort()
    version, _, _, schema = module._header
    return sha256(
        f"spirv {FINGERPRINT_VERSION} {version} {schema}\n".encode() + canonical_words(draft)
    ).hexdigest()
