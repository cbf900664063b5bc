"""The embedded shop: vulnerable on purpose, and the same on the wire as Juice Shop for the routes that it has."""
