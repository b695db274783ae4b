"""A registered program, and what it may ask for at `/authorize`."""

from mcp.shared.auth import OAuthClientInformationFull
from pydantic import AnyUrl


class Registered(OAuthClientInformationFull):
    def validate_scope(self, requested_scope: str | None) -> list[str] | None:
        """Many programs name a scope out of habit. None opens anything: the ticked tools do."""
        return None if requested_scope is None else requested_scope.split()

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        """A desktop program listens on whichever port is free, so OAuth 2.1 has that left open on loopback."""
        # Only an address on loopback can be registered with plain http.
        on_loopback = [_but_for_port(each) for each in self.redirect_uris or () if each.scheme == "http"]
        if redirect_uri and _but_for_port(redirect_uri) in on_loopback:
            return redirect_uri
        return super().validate_redirect_uri(redirect_uri)


def _but_for_port(url: AnyUrl) -> tuple[str | None, ...]:
    return url.scheme, url.username, url.password, url.host, url.path, url.query, url.fragment
