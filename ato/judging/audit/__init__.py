"""The local page on which a person audits blinded packets."""
