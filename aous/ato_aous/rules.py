"""Rules, which change responses, and families, which sort requests."""

from ato_aous.doses import Dose
from ato_aous.files.schema import INHERITABLE, Name, Schema
from ato_aous.language.predicates import Predicate
from ato_aous.transforms import Transform


class Rule(Schema):
    model_config = INHERITABLE

    name: Name
    """Names the rule in logs."""
    selector: Predicate
    """Which exchanges match. It reads the request, the native response and the seed facts."""
    transform: Transform
    """What a selected response becomes under ATO."""
    dose: Dose | None = None
    """Which matches are selected. Without it, the rule shares the unit's dose."""
    identity: dict[str, str] = {}
    """Fields that name the relation or artifact returned. They are logged for both responses of each match."""


class Family(Schema):
    name: Name
    """Names the family."""
    selector: Predicate
    """Which requests belong to it."""
