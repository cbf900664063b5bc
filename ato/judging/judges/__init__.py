"""The kinds of judge. Each turns one stored episode into a verdict."""
