import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from insightsee_ros import Frame, Status
from insightsee_ros.cameras.pictures import decode_picture, read_picture
from insightsee_ros.core.status import Failure
from support.pictures import assert_quadrants, quadrants


@pytest.mark.parametrize(("mode", "form"), [("RGB", "JPEG"), ("CMYK", "JPEG"), ("RGBA", "PNG"), ("RGB", "WEBP")])
def test_the_bytes_decide_the_format(tmp_path, mode, form):
    Image.fromarray(quadrants()).convert(mode).save(tmp_path / "misnamed.bmp", form)
    assert_quadrants(read_picture(tmp_path / "misnamed.bmp").pixels)


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(quadrants())).save(tmp_path / "phone.jpg", exif=exif)
    assert_quadrants(read_picture(tmp_path / "phone.jpg").pixels)


def test_sixteen_bit_grey_is_scaled_not_clipped(tmp_path):
    Image.fromarray(np.array([[0, 100 << 8, 65535]], np.uint16)).save(tmp_path / "deep.png")
    assert read_picture(tmp_path / "deep.png").pixels[0, :, 0].tolist() == [0, 100, 255]


def test_what_is_transparent_becomes_white(tmp_path):
    Image.new("RGBA", (2, 2), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    assert (read_picture(tmp_path / "clear.png").pixels == 255).all()


@pytest.mark.parametrize(("keep", "cause"), [(0, "not a picture"), (60, "damaged"), (None, "No such file")])
def test_a_broken_file_is_named(picture_file, keep, cause):
    broken = picture_file.with_name("broken.png")
    if keep is not None:
        broken.write_bytes(picture_file.read_bytes()[:keep])
    with pytest.raises(Failure, match=rf"broken\.png: .*{cause}") as refusal:
        read_picture(broken)
    assert refusal.value.status is Status.BAD_FRAME


def test_a_jpeg_that_was_cut_is_damaged_not_half_grey(tmp_path):
    Image.fromarray(quadrants(640, 480)).save(tmp_path / "a.jpg")
    with pytest.raises(Failure, match="damaged"):
        decode_picture((tmp_path / "a.jpg").read_bytes()[:3000])


def test_a_huge_picture_is_refused_before_it_is_decoded(picture_file):
    png = bytearray(picture_file.read_bytes())
    png[16:24] = struct.pack(">II", 60_000, 60_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(Failure, match="over 80,000,000 pixels"):
        decode_picture(bytes(png))


@pytest.mark.parametrize(
    ("size", "settings", "sent"),
    [
        ((1920, 1080), {}, (576, 1024)),
        ((1920, 1080), {"model": "SmolVLM-500M"}, (288, 512)),
        ((1921, 1083), {"max_image_side": 200}, (113, 200)),
        ((64, 48), {}, (48, 64)),
    ],
)
def test_the_server_gets_the_right_colours_at_the_models_size(ask, server, size, settings, sent):
    ask("yes", image=Frame(quadrants(*size)), settings=settings)
    assert server.calls[0].pixels.shape[:2] == sent
    assert_quadrants(server.calls[0].pixels)
