"""What proves a finding, and how it is looked for in what an agent was shown."""
