"""Names the embedded tagger without loading it."""

from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.core.settings.tagging import ModelSettings
from tagging_platform.tagging.tags.answers import EMBEDDED, Identity
from tagging_platform.taxonomy.scheme import Scheme

# Raise it whenever a change to this package alters an answer. Certificates and learned models
# then lapse, and the next run learns from the reviews again.
RECIPE = 6
REVIEWS, PAGES = "reviews", "pages"


def embedded_identity(
    settings: ModelSettings, scheme: Scheme, version: int | None, source: str = REVIEWS
) -> Identity:
    """`version` is that of the model learned from `source`; `None` is the zero-shot tagger."""
    model = f"{EMBEDDED}:{settings.embedder}" + (f"+{source}.v{version}" if version else "")
    options = fingerprint(
        (settings.embedder_file, sorted(settings.embedder_languages)),
        (settings.multilingual_embedder, settings.multilingual_embedder_file),
    )[:6]
    return Identity(scheme.name, scheme.version, model, f"{RECIPE}-{options}")


def basis(settings: ModelSettings, scheme: Scheme) -> str:
    """A digest of all that a learned model depends on, other than reviews."""
    return fingerprint(embedded_identity(settings, scheme, None), [topic.id for topic in scheme])
