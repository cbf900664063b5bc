"""The tables. A change here needs a migration.

JSON is kept as ASCII text: hashes cover the very characters, and PostgreSQL's own JSON refuses NUL and lone surrogates.
"""

from sqlalchemy import Column, Double, Index, Integer, LargeBinary, MetaData, Table, Text

REVISION = "0001"
"""The newest migration. Knowing it here spares every reader the import of Alembic."""

metadata = MetaData()

campaign = Table(
    "campaign",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("plan", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("secret", LargeBinary, nullable=False),
    # The digest of the last attempt, so that the loss of the newest records shows too.
    Column("head", Text, nullable=False),
)

# Attempts that have begun and are not yet in `attempts`.
starts = Table(
    "starts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("record", Text, nullable=False),
)

attempts = Table(
    "attempts",
    metadata,
    Column("serial", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("pair", Text, nullable=False),
    # The condition, if this attempt settles that side of its pair. The index lets only one attempt do so.
    Column("settles", Text),
    Column("record", Text, nullable=False),
    Column("previous", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Index("attempts_by_pair", "pair", "settles", unique=True),
)

blobs = Table(
    "blobs",
    metadata,
    Column("name", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

label_sets = Table(
    "label_sets",
    metadata,
    Column("name", Text, primary_key=True),
    Column("created", Double, nullable=False),
    Column("settings", Text, nullable=False),
)

labels = Table(
    "labels",
    metadata,
    Column("label_set", Text, primary_key=True),
    Column("attempt", Text, primary_key=True),
    Column("record", Text, nullable=False),
    Column("digest", Text, nullable=False),
)

notes = Table(
    "notes",
    metadata,
    Column("serial", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("time", Double, nullable=False),
    Column("record", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Index("notes_by_key", "kind", "key"),
)
