"""Pictures reach the model upright, small, opaque and bare."""

import io

import pytest
from PIL import ExifTags, Image

from bot.reading import Unreadable, convert
from bot.reading.converter.formats import File, read
from tests.web.documents import picture, saved


def opened(found):
    return [Image.open(io.BytesIO(each.data)) for each in found.pictures]


@pytest.mark.parametrize("form", ["PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF"])
def test_each_format_whatever_its_name(form):
    found = read(File(picture(form=form), "a.txt"))

    [shown] = opened(found)
    assert (shown.size, shown.get_format_mimetype()) == ((60, 40), found.pictures[0].media_type)
    assert shown.getpixel((5, 5)) == pytest.approx((255, 0, 0), abs=4)


@pytest.mark.parametrize("form", ["JPEG", "PNG"])
async def test_a_photo_is_turned_shrunk_and_stripped(form):
    photo, exif = Image.new("RGB", (4000, 2000), "white"), Image.Exif()
    photo.paste("black", (0, 0, 1000, 2000))
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Artist: "CANARY"})

    found = await convert(saved(photo, form, exif=exif, comment="CANARY", icc_profile=b"CANARY"))

    [shown] = opened(found)
    assert shown.size == (784, 1568)
    assert (shown.getpixel((700, 10)), shown.getpixel((10, 1500))) == ((0, 0, 0), (255, 255, 255))
    assert b"CANARY" not in found.pictures[0].data
    assert not any(key in shown.info for key in ("exif", "icc_profile", "comment"))


def test_a_long_screenshot_is_sliced_at_full_width_down_to_its_last_row():
    page = Image.new("L", (800, 5000), 255)
    page.paste(0, (0, 4999, 800, 5000))

    found = read(File(saved(page)))

    parts = opened(found)
    assert [each.label for each in found.pictures] == [f"part {number} of 4" for number in (1, 2, 3, 4)]
    assert all(part.width == 800 and part.height <= 1568 for part in parts)
    assert sum(part.height for part in parts) > 5000
    assert parts[-1].getpixel((0, parts[-1].height - 1)) == 0


@pytest.mark.parametrize(("ink", "ground"), [((0, 0, 0), (255, 255, 255)), ((255, 255, 255), (0, 0, 0))])
def test_what_is_drawn_on_nothing_stays_visible(ink, ground):
    drawing = Image.new("RGBA", (10, 10))
    drawing.putpixel((0, 0), (*ink, 255))

    [shown] = opened(read(File(saved(drawing))))

    assert (shown.getpixel((0, 0)), shown.getpixel((5, 5))) == (ink, ground)


def test_sixteen_bits_of_grey_stay_grey():
    assert opened(read(File(picture(mode="I;16", colour=0x8000))))[0].getpixel((0, 0)) == 0x80


@pytest.mark.parametrize(
    ("form", "count", "caveat"), [("GIF", 1, "only its first frame."), ("TIFF", 20, "left out pages 21 to 22.")]
)
def test_frames_that_are_left_out_are_named(form, count, caveat):
    more = [Image.new("RGB", (60, 40), (0, shade * 10, 0)) for shade in range(21)]

    found = read(File(picture(form=form, save_all=True, append_images=more)))

    assert len(found.pictures) == count and found.caveat.endswith(caveat)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (picture((9000, 9000), mode="1", colour=0), "70 million pixels"),
        (picture((600, 400), "JPEG")[:900], "damaged"),
        (b"\0\0\0\x18ftypheic\0\0\0\0", "HEIC"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n", "not really a picture"),
    ],
    ids=["huge", "cut", "heic", "postscript"],
)
def test_a_bad_picture_is_refused_with_its_cause(data, cause):
    with pytest.raises(Unreadable, match=cause):
        read(File(data, "a.png"))
