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
    element = {"type": "plain_text_input", "action_id": "entry"}
    return {"type": "input", "block_id": label.lower(), "label": plain(label), "element": element}


def modal(*blocks, title="Form", **options):
    fields = {"type": "modal", "callback_id": "form", "title": plain(title), "submit": plain("Send")}
    return {**fields, "blocks": list(blocks), **options}


def option(label):
    return {"text": plain(label), "value": label.lower()}


def choice(kind, label, *labels, **options):
    element = {"type": kind, "action_id": "entry", "options": [option(each) for each in labels], **options}
    return {"type": "input", "block_id": label.lower(), "label": plain(label), "element": element}
