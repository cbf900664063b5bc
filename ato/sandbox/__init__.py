"""A fresh workspace for an agent's programs, confined by bubblewrap unless the campaign chose otherwise."""
