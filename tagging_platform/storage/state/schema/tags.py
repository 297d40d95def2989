"""What models said about pages, and how far each can be trusted."""

import sqlalchemy as sa

from tagging_platform.storage.state.schema.base import UtcTime, metadata

# One model's answer on one snapshot. With no rows in `tags`, the answer was "no topic fits".
taggings = sa.Table(
    "taggings",
    metadata,
    sa.Column("tagging_id", sa.Integer, primary_key=True),
    sa.Column("snapshot_id", sa.ForeignKey("snapshots.snapshot_id"), nullable=False, index=True),
    # The earliest snapshot of the link since its text last changed materially.
    sa.Column("edition_id", sa.Integer, nullable=False),
    sa.Column("scheme", sa.Text, nullable=False),
    sa.Column("scheme_version", sa.Integer, nullable=False),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("prompt_version", sa.Text, nullable=False),
    # A cache key of the model and its input, so that no model call is repeated.
    sa.Column("question", sa.Text, nullable=False, index=True),
    sa.Column("veto", sa.Text),  # off_topic, language: why no tag may be accepted
    # A snapshot's newest live tagging is in force. Experiments and cascades keep others.
    sa.Column("is_live", sa.Boolean, nullable=False),
    sa.Column("tagged_at", UtcTime, nullable=False),
)

# Each suggested topic, with a row for each of its ancestors, so that any threshold can be applied.
tags = sa.Table(
    "tags",
    metadata,
    sa.Column("tagging_id", sa.ForeignKey("taggings.tagging_id"), primary_key=True),
    sa.Column("rank", sa.Integer, primary_key=True),
    sa.Column("depth", sa.Integer, primary_key=True),
    sa.Column("topic_id", sa.Text, nullable=False),
    sa.Column("confidence", sa.Float, nullable=False),
    sa.Column("is_runner_up", sa.Boolean, nullable=False),  # shown to reviewers; never a tag
)

# What the audits last showed of a model at each depth. Without a row, the setting applies.
certifications = sa.Table(
    "certifications",
    metadata,
    sa.Column("scheme", sa.Text, primary_key=True),
    sa.Column("scheme_version", sa.Integer, primary_key=True),
    sa.Column("model", sa.Text, primary_key=True),
    sa.Column("prompt_version", sa.Text, primary_key=True),
    sa.Column("depth", sa.Integer, primary_key=True),
    sa.Column("threshold", sa.Float),  # null: the setting; above 1: nothing is accepted
    sa.Column("is_certified", sa.Boolean, nullable=False),
    sa.Column("target_precision", sa.Float, nullable=False),
    sa.Column("audits", sa.Integer, nullable=False),
    sa.Column("accepted", sa.Integer, nullable=False),  # audited pages, at this depth or below
    sa.Column("wrong", sa.Integer, nullable=False),
    sa.Column("audits_needed", sa.Integer),  # null: more audits are unlikely to help
    sa.Column("checked_at", UtcTime, nullable=False),
)

# Each model trained on reviews or pages. The newest adopted one for today's `basis` is in force.
learned_models = sa.Table(
    "learned_models",
    metadata,
    sa.Column("scheme", sa.Text, primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True),
    sa.Column("basis", sa.Text, nullable=False),  # a digest of the recipe, embedder and topics
    sa.Column("model_key", sa.Text),  # the frozen model in the lake; null if it was not adopted
    sa.Column("reviews", sa.Integer, nullable=False),
    sa.Column("last_review_id", sa.Integer, nullable=False),
    sa.Column("merit", sa.Float, nullable=False),
    sa.Column("merit_to_beat", sa.Float, nullable=False),
    sa.Column("trained_at", UtcTime, nullable=False),
    # The unreviewed pages that it studied. A model has these or reviews, never both.
    sa.Column("pages", sa.Integer, nullable=False, server_default="0"),
)

# The fingerprint of the reviews and settings from which the platform last learned.
lessons = sa.Table(
    "lessons",
    metadata,
    sa.Column("scheme", sa.Text, primary_key=True),
    sa.Column("fingerprint", sa.Text, nullable=False),
)

# A second model on trial. Its answers are the taggings of the same model, prompt and version.
experiments = sa.Table(
    "experiments",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("scheme", sa.Text, nullable=False),
    sa.Column("scheme_version", sa.Integer, nullable=False),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("prompt_version", sa.Text, nullable=False),
    sa.Column("settings", sa.JSON, nullable=False),  # the keys of [model] that it changes
    sa.Column("started_at", UtcTime, nullable=False),
    sa.Column("promoted_at", UtcTime),
)
