"""Plain types that several packages share."""
