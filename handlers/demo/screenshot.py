"""The screenshot that a colleague has posted in the demo."""

import io

from PIL import Image, ImageDraw, ImageFont

FILE_ID = "F00000001"
"""It is the sandbox's first file."""


def checkout_error() -> bytes:
    picture = Image.new("RGB", (720, 300), "#f4f5f7")
    draw, large, small = ImageDraw.Draw(picture), ImageFont.load_default(30), ImageFont.load_default(20)
    draw.rectangle((0, 0, 720, 48), "#dfe1e6")
    draw.text((24, 12), "shop.acme.example/checkout", "#42526e", small)
    draw.rounded_rectangle((40, 84, 680, 264), 10, "white", "#de350b", 2)
    draw.text((68, 108), "We couldn't take your order", "#de350b", large)
    draw.multiline_text(
        (68, 164), "Error 402: the coupon LAUNCH20 has expired.\nReference 7F3A-91", "#172b4d", small, spacing=10
    )
    picture.save(saved := io.BytesIO(), "PNG")
    return saved.getvalue()
