"""One person's web browser, as far as signing in needs one."""

from html.parser import HTMLParser

import aiohttp
from yarl import URL


class Browser:
    """It keeps its own cookies and needs no closing. Each action returns the browser, showing the page it led to.

    `text` is what a person would read, `html` the source, and `visited` every address on the way.
    """

    def __init__(self):
        self.cookies = aiohttp.CookieJar(unsafe=True)
        self.visited = []
        self.url = self.status = self.headers = self.html = self._page = None

    @property
    def text(self):
        return _words(self._page.text)

    def sign_in_as(self, app, account):
        self.cookies.update_cookies({app.cookie: account}, URL(app.origin))
        return self

    async def open(self, url, *, stop_at=None):
        """With `stop_at`, a redirect to an address that holds this text is left in `url`, unopened."""
        return await self._go("GET", URL(url, encoded=True), None, stop_at)

    async def follow(self, link_text, *, stop_at=None):
        """Click the link, or else press the form's button, that holds this text."""
        for href, text in self._page.links:
            if link_text in _words(text):
                return await self._go("GET", self._resolve(href), None, stop_at)
        return await self.submit(link_text, stop_at=stop_at)

    async def submit(self, button="", /, *, stop_at=None, **fields):
        """Fill in the form that has this button, or the first one, and send it."""
        for form, pressed, text in self._page.buttons:
            if button in _words(text):
                url, data = self._resolve(form.get("action") or ""), form["fields"] | pressed | fields
                if form.get("method", "get").lower() == "post":
                    return await self._go("POST", url, data, stop_at)
                return await self._go("GET", url.with_query(data), None, stop_at)
        raise AssertionError(f"Nothing to press called {button!r} in: {self.html}")

    def _resolve(self, reference):
        return URL(self.url, encoded=True).join(URL(reference, encoded=True))

    async def _go(self, method, url, data, stop_at):
        headers = {"Origin": str(URL(self.url).origin())} if method == "POST" else {}
        async with aiohttp.ClientSession(cookie_jar=self.cookies, timeout=aiohttp.ClientTimeout(30)) as session:
            for _ in range(20):
                assert url.host in ("127.0.0.1", "localhost"), f"{url} is not on loopback"
                self.url = str(url)
                self.visited.append(self.url)
                async with session.request(method, url, data=data, headers=headers, allow_redirects=False) as response:
                    self.status, self.headers, self.html = response.status, response.headers, await response.text()
                self._page = _Page(self.html)
                if self.status not in (301, 302, 303, 307, 308):
                    return self
                url = self._resolve(self.headers["Location"])
                if stop_at and stop_at in str(url):
                    self.url = str(url)
                    return self
                if self.status < 307:
                    method, data, headers = "GET", None, {}
        raise AssertionError(f"Too many redirects: {self.visited}")


def _words(pieces):
    return " ".join("".join(pieces).split())


class _Page(HTMLParser):
    INLINE = ("a", "b", "code", "em", "i", "span", "strong")

    def __init__(self, html):
        super().__init__()
        self.text, self.links, self.buttons = [], [], []
        self._form = None
        self._label = []
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        field = {attrs["name"]: attrs.get("value") or ""} if "name" in attrs else {}
        if tag not in self.INLINE:
            self.text.append(" ")
        if tag == "form":
            self._form = attrs | {"fields": {}}
        elif tag == "a" and "href" in attrs:
            self.links.append((attrs["href"], self._new_label()))
        elif tag == "button" and self._form:
            self.buttons.append((self._form, field, self._new_label()))
        elif tag == "input" and self._form and attrs.get("type") == "submit":
            self.buttons.append((self._form, field, [attrs.get("value") or ""]))
        elif tag == "input" and self._form:
            self._form["fields"] |= field

    def handle_endtag(self, tag):
        if tag in ("a", "button"):
            self._new_label()
        elif tag == "form":
            self._form = None

    def handle_data(self, data):
        if not self.cdata_elem:
            self.text.append(data)
            self._label.append(data)

    def _new_label(self):
        self._label = []
        return self._label
