"""Results as text, tables, figures and JSON."""
