"""All that the engine knows of a target: how it speaks HTTP, and how it logs users in."""

from ato_aous.http.profile import HttpProfile
from ato_aous.language.logins import Login


class Profile(HttpProfile):
    login: Login | None = None
    """How an identity logs in, and how to tell whose session a cookie is."""

    @property
    def session_cookie(self) -> str | None:
        return self.login.cookie if self.login else None
