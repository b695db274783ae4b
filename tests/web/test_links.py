"""Following links on a site that the asker named."""

from itertools import chain
from random import Random

from tests.harness.model import call
from tests.web.test_through_the_gate import office  # noqa: F401


def fetch(url, **more):
    return call("web_fetch", url=url, **more)


async def test_three_links_on_one_site_take_no_card(office, site):  # noqa: F811
    site.redirect("/", "/home")
    site.serve("/home", '<p>See <a href="/a">the first</a>.')
    site.serve("/a", f'<p>{"Filler, and more of it. " * 3000}</p><p><a href="b?x=1&amp;y=2#top">Next</a>')
    site.serve("/b", f"The last is {site.url('/c')}. After it comes {site.url('/d')}", "text/plain")
    for path in ("/c", "/d"):
        site.serve(path, "The end")
    turns = [fetch(site.url(path)) for path in ("/", "/a", "/b?x=1&y=2", "/c")]

    first = await office.dm(office.priya, f"look around {site.url()}", *turns)
    later = await office.dm(office.priya, "and the one after it?", fetch(site.url("/d")))

    assert first.cards == later.cards == [] and site.paths == ["/", "/home", "/a", "/b", "/c", "/d"]
    assert "4 links on a site that the asker named" in await office.slash(office.maya, "report")


async def test_no_address_that_a_page_did_not_hold_is_fetched(office, site):  # noqa: F811
    held, elsewhere, random = site.url("/docs/long-name?id=12"), site.url("/other", "localhost"), Random(15)
    wrapped = f"http://localhost:{site.port}/go?to={site.url('/inner')}"
    page = f"{wrapped} {held} {elsewhere}"
    site.serve("/", page, "text/plain")
    site.redirect("/away", site.url("/landed", "localhost"))
    site.serve("/landed", f"{site.url('/planted')} {elsewhere}", "text/plain")
    site.serve("/broken", site.url("/in-an-error"), status=500)
    typed = [site.url(path) for path in ("/", "/away", "/broken")]
    reads = [*map(fetch, typed), fetch(typed[0], start=wrapped.rindex("http"))]
    forged = {held[:at] for at in random.sample(range(len(site.url()) + 1, len(held)), 5)}
    forged |= {held + each for each in ("3", "&q=secret", "/")} | {held.replace("long", "LONG"), elsewhere}
    forged |= {site.url(path) for path in ("/inner", "/planted", "/in-an-error", "/only-the-model")}
    words = f"read {' '.join(typed)}"
    await office.dm(office.priya, words, *reads, f"There is {site.url('/only-the-model')} too.")
    before = len(site.requests)

    told = await office.dm(office.priya, "go on", list(chain(*map(fetch, sorted(forged)))))

    assert told.cards and len(site.requests) == before
    assert office.query("SELECT count(*) FROM calls WHERE state = 'waiting'") == [(len(forged),)]


async def test_a_link_asks_once_something_private_has_been_read(office, secretive, site):  # noqa: F811
    site.serve("/", '<a href="/yes">Yes</a> <a href="/no">No</a>')
    turns = fetch(site.url()), call("docs_read", project="board", title="Budget"), fetch(site.url("/yes"))

    told = await office.dm(office.priya, f"read {site.url()}", *turns)

    assert "where more people can read it" in told.cards.only.plain and site.paths == ["/"]
