"""The few pages that people see in a browser. Text stays text in them, and they load nothing."""

from html import escape

from starlette.responses import HTMLResponse

HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
}
STYLE = """
body { font: 17px/1.5 system-ui, sans-serif; max-width: 32rem; margin: 12vh auto; padding: 0 1.5rem; color: #1d1c1d }
a { display: inline-block; padding: .6rem 1.2rem; border-radius: 6px; background: #1f3a5f; color: #fff }
a:link, a:visited { text-decoration: none }
strong { display: block; font: 600 2.6rem/1.6 ui-monospace, monospace; letter-spacing: .2em }
p, h1 { overflow-wrap: anywhere }
label, small { display: block; margin-bottom: .5rem }
button { font: inherit; padding: .6rem 1.2rem }
"""


def page(
    title: str,
    *paragraphs: str,
    code: str = "",
    link: tuple[str, str] | None = None,
    markup: str = "",
    status: int = 200,
) -> HTMLResponse:
    """`link` is a label and an address. `markup` alone is not escaped."""
    body = [f"<h1>{escape(title)}</h1>", *([f"<strong>{escape(code)}</strong>"] if code else [])]
    body += [f"<p>{escape(text)}</p>" for text in paragraphs] + [markup]
    if link:
        body.append(f'<a href="{escape(link[1])}">{escape(link[0])}</a>')
    head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{escape(title)}</title>'
    return HTMLResponse(f'<!doctype html><html lang="en">{head}<style>{STYLE}</style>{"".join(body)}', status, HEADERS)
