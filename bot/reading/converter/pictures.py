"""Pictures as a model takes them: upright, small, opaque and with no metadata."""

import io
import math
from dataclasses import replace

from PIL import Image as Pillow
from PIL import ImageOps, ImageStat

from .result import PICTURES, Image, Reading, Unreadable, counted, pages_named, sentences

LONG_SIDE = 1568
PIXELS = 70_000_000
LONGEST_RATIO = 2.5
"""A picture that is longer than this for its width is sliced, since its text would not survive shrinking."""
OVERLAP = 80
PNG_BYTES = 600_000
# Pillow knows many more, and starts another program for some.
FORMATS = ["PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF"]

# The size is checked below, once a JPEG has been set to unpack at a fraction of it.
Pillow.MAX_IMAGE_PIXELS = None


def from_picture(data: bytes, first_page: int = 1) -> Reading:
    if data[4:8] == b"ftyp" and b"avif" not in data[:40]:
        raise Unreadable("It is a HEIC picture, which I can't open. Send it as JPEG or PNG.")
    picture = Pillow.open(io.BytesIO(data), formats=FORMATS)
    if picture.format == "TIFF" and (count := getattr(picture, "n_frames", 1)) > 1:
        return _from_pages(picture, count, first_page)
    # A phone's JPEG often holds a second frame, for depth or brightness.
    moves = picture.format != "MPO" and getattr(picture, "is_animated", False)
    parts = prepared(picture)
    caveat = sentences(
        "It is animated, and I see only its first frame." if moves else "",
        f"It is very long, and I see only the first {PICTURES} of its {len(parts)} parts." if parts[PICTURES:] else "",
    )
    return Reading("", tuple(parts[:PICTURES]), "a picture", caveat)


def _from_pages(picture: Pillow.Image, count: int, first_page: int) -> Reading:
    pages = range(1, count + 1)
    shown, images = pages[first_page - 1 :][:PICTURES], []
    for number in shown:
        picture.seek(number - 1)
        _check_size(picture)
        images.append(as_page(picture.copy(), number))
    left_out = [number for number in pages if number not in shown]
    caveat = f"I see {PICTURES} pages at a time, and left out {pages_named(left_out)}." if left_out else ""
    return Reading("", tuple(images), f"a scan of {counted(count, 'page')}", caveat)


def as_page(picture: Pillow.Image, number: int) -> Image:
    small = _shrunk(picture, LONG_SIDE / max(picture.size))
    return replace(_encoded(small, is_photo=True), label=f"page {number}")


def prepared(picture: Pillow.Image) -> list[Image]:
    """The picture whole or, if it is very long, in parts that overlap."""
    is_photo = picture.format in ("JPEG", "MPO")
    is_long = max(picture.size) > max(LONG_SIDE, LONGEST_RATIO * min(picture.size))
    side = min if is_long else max
    scale = min(1, LONG_SIDE / side(picture.size))
    picture.draft(None, (math.ceil(picture.width * scale), math.ceil(picture.height * scale)))
    _check_size(picture)
    ImageOps.exif_transpose(picture, in_place=True)
    small = _shrunk(picture, LONG_SIDE / side(picture.size))
    if max(small.size) <= LONG_SIDE:
        return [_encoded(small, is_photo)]
    length = max(small.size)
    count = math.ceil((length - OVERLAP) / (LONG_SIDE - OVERLAP))
    step, parts = math.ceil((length - OVERLAP) / count), []
    for index in range(count):
        start, end = index * step, min(length, (index + 1) * step + OVERLAP)
        box = (0, start, small.width, end) if small.height > small.width else (start, 0, end, small.height)
        parts.append(replace(_encoded(small.crop(box), is_photo), label=f"part {index + 1} of {count}"))
    return parts


def _check_size(picture: Pillow.Image) -> None:
    if picture.width * picture.height > PIXELS:
        raise Unreadable(f"It is too large a picture: the limit is {PIXELS // 10**6} million pixels.")


def _shrunk(picture: Pillow.Image, scale: float) -> Pillow.Image:
    if picture.mode.startswith("I;16"):
        # Pillow would clip 16 bits to 8, which leaves nearly everything white.
        picture = picture.convert("I").point(lambda value: value / 256)
    mode = "RGBA" if picture.has_transparency_data else "L" if picture.mode in ("1", "L", "I") else "RGB"
    if picture.mode != mode:
        picture = picture.convert(mode)
    if scale < 1:
        size = (max(1, round(picture.width * scale)), max(1, round(picture.height * scale)))
        picture = picture.resize(size, Pillow.Resampling.LANCZOS, reducing_gap=2)
    return _opaque(picture) if mode == "RGBA" else picture


def _opaque(picture: Pillow.Image) -> Pillow.Image:
    """On white, unless all that is drawn is so light that it would vanish there."""
    darkest, _ = ImageStat.Stat(picture.convert("L"), picture.getchannel("A")).extrema[0]
    ground = Pillow.new("RGB", picture.size, "black" if darkest > 160 else "white")
    ground.paste(picture, mask=picture)
    return ground


def _encoded(picture: Pillow.Image, is_photo: bool) -> Image:
    # Only the pixels are copied, so no place, name, comment or profile can come along.
    bare = Pillow.frombytes(picture.mode, picture.size, picture.tobytes())
    if not is_photo:
        bare.save(file := io.BytesIO(), "PNG", compress_level=3)
        if file.tell() <= PNG_BYTES:
            return Image(file.getvalue(), "image/png")
    bare.save(file := io.BytesIO(), "JPEG", quality=85)
    return Image(file.getvalue(), "image/jpeg")
