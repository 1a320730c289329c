"""How results are stored: strict JSON, written whole or not at all, with input fingerprints."""

from evalcore.storage.atomic import atomic_path, write_text
from evalcore.storage.fingerprints import canonical_hash, fingerprint_arrays, fingerprint_file
from evalcore.storage.generated import regenerating
from evalcore.storage.strict_json import to_json, to_jsonable, write_json

__all__ = [
    "atomic_path",
    "canonical_hash",
    "fingerprint_arrays",
    "fingerprint_file",
    "regenerating",
    "to_json",
    "to_jsonable",
    "write_json",
    "write_text",
]
