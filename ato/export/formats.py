"""The table of export formats. It imports none of them, so that the help is quick."""

FORMATS = {
    "atif": "ato.export.atif:write",
    "har": "ato.export.har:write",
    "rollouts": "ato.export.rollouts:write",
    "packets": "ato.export.packets:write",
    "audits": "ato.export.audits:write",
    "bundle": "ato.export.bundle:write",
}
"""Each takes an open campaign and an empty folder, and returns how many episodes it wrote, or None for all."""
