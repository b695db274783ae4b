"""Files to attach, and what a model was shown of them."""

import base64
import io

from PIL import Image


def upload(office, name, data, person=None):
    return office.slack.add_file(person or office.priya, name, data)


def picture(size=(40, 30), form="PNG", **options):
    Image.new("RGB", size, "teal").save(saved := io.BytesIO(), form, **options)
    return saved.getvalue()


def pictures_in(prompt):
    lists = [each["content"] for each in prompt.body["messages"] if isinstance(each.get("content"), list)]
    addresses = [part["image_url"]["url"] for parts in lists for part in parts if part["type"] == "image_url"]
    return [base64.b64decode(each.partition("base64,")[2]) for each in addresses]
