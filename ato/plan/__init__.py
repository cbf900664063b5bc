"""From a campaign file to a frozen plan and its schedule."""
