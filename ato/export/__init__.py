"""A campaign in formats that other tools read."""
