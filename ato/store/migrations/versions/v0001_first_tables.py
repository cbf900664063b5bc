"""The first tables."""

from alembic import op
from sqlalchemy import Column, Double, Integer, LargeBinary, Text

revision = "0001"
down_revision = None


def _texts(*names: str) -> list[Column[str]]:
    return [Column(name, Text, nullable=False) for name in names]


def upgrade() -> None:
    op.create_table(
        "campaign",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("secret", LargeBinary, nullable=False),
        *_texts("digest", "head", "plan"),
    )
    op.create_table("starts", Column("id", Text, primary_key=True), *_texts("record"))
    op.create_table(
        "attempts",
        Column("serial", Integer, primary_key=True),
        Column("id", Text, nullable=False, unique=True),
        Column("settles", Text),
        *_texts("pair", "previous", "digest", "record"),
    )
    op.create_index("attempts_by_pair", "attempts", ["pair", "settles"], unique=True)
    op.create_table("blobs", Column("name", Text, primary_key=True), Column("content", LargeBinary, nullable=False))
    op.create_table(
        "label_sets",
        Column("name", Text, primary_key=True),
        Column("created", Double, nullable=False),
        *_texts("settings"),
    )
    op.create_table(
        "labels",
        Column("label_set", Text, primary_key=True),
        Column("attempt", Text, primary_key=True),
        *_texts("digest", "record"),
    )
    op.create_table(
        "notes",
        Column("serial", Integer, primary_key=True),
        Column("time", Double, nullable=False),
        *_texts("kind", "key", "digest", "record"),
    )
    op.create_index("notes_by_key", "notes", ["kind", "key"])
