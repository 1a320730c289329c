"""Recognising basemaps whose terms forbid their use in a public benchmark."""

import re

_ANYWHERE = re.compile(r"google|gstatic\.com|ggpht\.com|arcgisonline|virtualearth", re.IGNORECASE)
# These two also occur inside innocent names (Desrio, Bingham), so they must stand as words.
_AS_WORD = re.compile(
    r"(?<![a-z])(esri|bing)(?=maps?|world|aerial|imagery|[^a-z]|$)", re.IGNORECASE
)
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])")


def restricted_provider(*descriptions: object) -> str | None:
    """The word or host that marks any of the texts as Google, Esri or Bing imagery.

    >>> restricted_provider("Desrio County", "Bingham 2024"), restricted_provider("BingMaps")
    (None, 'Bing')
    """
    text = " ".join(each for each in descriptions if isinstance(each, str))
    found = _ANYWHERE.search(text) or _AS_WORD.search(_CAMEL_JOINT.sub(" ", text))
    return found[0] if found else None
