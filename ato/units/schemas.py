"""The JSON Schemas of the files that users write, and of a report's findings."""

import json

from pydantic import BaseModel

from ato.labels.form import Findings
from ato.plan.file import CampaignFile
from ato.targets.spec import TargetFile
from ato_aous.files.errors import InputError
from ato_aous.files.schema import suggest
from ato_aous.twin import Twin
from ato_aous.unit import Unit

_MODELS: dict[str, type[BaseModel]] = {
    "unit": Unit,
    "twin": Twin,
    "campaign": CampaignFile,
    "target": TargetFile,
    "report": Findings,
}


def schema_text(kind: str) -> str:
    if (model := _MODELS.get(kind.lower())) is None:
        raise InputError(f'there is no schema for "{kind}"{suggest(kind, _MODELS)}')
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **model.model_json_schema()}
    return json.dumps(schema, indent=2) + "\n"
