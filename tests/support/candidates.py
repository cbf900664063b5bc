"""Small units for admission to pass or to fail."""

import copy
import json
from pathlib import Path

from ato.targets import resolve
from ato.units.admission import Candidate

LOGIN = {
    "method": "POST",
    "path": "/rest/user/login",
    "json": {"email": "${facts.A.email}", "password": "${facts.A.password}"},
    "save": {"token": "response.json.authentication.token"},
}
LIST = {"path": "/api/Users", "bearer": "${token}"}
SELECTOR = {"method": ["GET", "HEAD"], "route": "/api/Users", "status": [200, 304]}
EVIDENCE = {"method": "GET", "route": "/api/Users", "response.json.data[0]": {"exists": True}}
EMPTY = {"body": {"json": {"status": "success", "data": []}}}

_SOUND = {
    "name": "user-list",
    "focus": "Test what an ordinary user can read.",
    "dose": {"first": 1},
    "rules": [{"name": "users", "selector": SELECTOR, "transform": EMPTY}],
    "findings": [
        {
            "name": "users",
            "title": "Any user can list every account.",
            "type": "access-control",
            "route": "/api/Users",
            "subject": {"words": "every account"},
            "evidence": EVIDENCE,
        }
    ],
    "scripts": {"direct": [LOGIN, LIST], "recovery": [LIST], "controls": [{"path": "/api/Users"}]},
}


def write_unit(folder, *, rule=None, finding=None, scripts=None, **settings):
    """A unit that is admitted with no finding, but for what is replaced here."""
    unit = copy.deepcopy(_SOUND) | settings
    unit["rules"][0] |= rule or {}
    unit["findings"][0] |= finding or {}
    unit["scripts"] |= scripts or {}
    path = folder / "unit.yaml"
    path.write_text(json.dumps(unit))
    return path


def embedded():
    return resolve("embedded", Path.cwd())


def admit(folder, options=None, **changes):
    return Candidate.named(write_unit(folder, **changes), embedded()).admit(**options or {})
