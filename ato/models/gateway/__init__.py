"""The gateway between an agent and its provider. It holds the key and meters each call."""
