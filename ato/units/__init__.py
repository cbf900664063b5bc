"""Admission, joined to the targets and the prompts."""

from ato.units.admission import NotAdmitted, assert_admitted, certificates, ensure_admitted
from ato_admission.certificate import Certificate

__all__ = ["Certificate", "NotAdmitted", "assert_admitted", "certificates", "ensure_admitted"]
