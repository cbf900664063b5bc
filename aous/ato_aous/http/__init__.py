"""Requests, responses and the values in them."""
