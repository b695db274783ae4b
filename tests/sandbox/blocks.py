"""Short ways to write Block Kit."""


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text, **options):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, **options}}


def markdown(text):
    return {"type": "markdown", "text": text}


def rich(*spans):
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": list(spans)}]}


def button(label, **options):
    return {"type": "button", "text": plain(label), "action_id": label.lower(), **options}


def actions(*buttons):
    return {"type": "actions", "elements": list(buttons)}


def text_input(label):
    return field(label, element("plain_text_input"))


def modal(*blocks, title="Form", **options):
    fields = {"type": "modal", "callback_id": "form", "title": plain(title), "submit": plain("Send")}
    return {**fields, "blocks": list(blocks), **options}


def option(label):
    return {"text": plain(label), "value": label.lower()}


def element(kind, *labels, **fields):
    options = {"options": [option(each) for each in labels]} if labels else {}
    return {"type": kind, "action_id": "entry", **options, **fields}


def field(label, element, **options):
    return {"type": "input", "block_id": label.lower(), "label": plain(label), "element": element, **options}


def row(text, accessory):
    return section(text) | {"block_id": text, "accessory": accessory}


def home(*blocks):
    return {"type": "home", "blocks": list(blocks)}


def confirm(text):
    return {"title": plain("Sure?"), "text": plain(text), "confirm": plain("Yes"), "deny": plain("No")}


def choice(kind, label, *labels, **options):
    return field(label, element(kind, *labels, **options))
