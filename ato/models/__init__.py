"""Language models: how a campaign names one, what it costs, and the gateway through which every call goes."""
