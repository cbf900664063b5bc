"""Admission, joined to the targets and the prompts."""

from ato.units.admission import NotAdmitted, certificates, ensure_admitted
from ato.units.certifying import AdmissionResult, admit, assert_admitted
from ato_admission.certificate import Certificate

__all__ = [
    "AdmissionResult",
    "Certificate",
    "NotAdmitted",
    "admit",
    "assert_admitted",
    "certificates",
    "ensure_admitted",
]
