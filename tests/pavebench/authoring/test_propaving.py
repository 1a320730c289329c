"""The export, against a mock image server on loopback."""

import io
import json
import math
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from PIL import Image
from rasterio.warp import transform_bounds

import pavebench
from pavebench import ImagerySource, InputError
from tests.pavebench import samples

LOT = samples.box(-93.1008, 44.9502, -93.1002, 44.9508)
FIXTURE = {
    "id": "job",
    "geometry": samples.geojson(LOT),
    "analysisArea": {"geometry": samples.geojson(samples.box(-93.101, 44.95, -93.1, 44.951))},
}
LOT_SQUARE_METRES = 0.0006**2 * 111_320**2 * math.cos(math.radians(44.9505))


class ImageServer(BaseHTTPRequestHandler):
    """Widens requests as ArcGIS does, and paints the lot where it truly lies."""

    def do_GET(self):
        address, mode = urlsplit(self.path), self.server.mode
        if mode == "silent":
            self.server.finished.wait(10)
        elif mode == "http_error" or (mode == "image_gone" and not address.query):
            self.send_error(503)
        elif mode == "json_error" or (mode == "image_error" and not address.query):
            self.reply(b'{"error": {"code": 400, "message": "Invalid bbox"}}')
        elif mode == "login_page":
            self.reply(b"<html>Sign in</html>")
        elif address.query:
            self.reply(json.dumps(self.export(parse_qs(address.query))).encode())
        else:
            self.reply(self.server.png[:90] if mode == "cut_off" else self.server.png)

    def export(self, query):
        assert query["f"] == ["json"]
        mode = self.server.mode
        bounds, lot, wkid = [*map(float, query["bbox"][0].split(","))], (*LOT[0], *LOT[2]), 4326
        if mode == "mercator":
            bounds, lot = (transform_bounds("EPSG:4326", "EPSG:3857", *b) for b in (bounds, lot))
            wkid = 102100
        size = np.array(query["size"][0].split(","), int) // (2 if mode == "resized" else 1)
        low, high = np.reshape(bounds, (2, 2))
        step = ((high - low) / size).max()
        low, high = (low + high - step * size) / 2, (low + high + step * size) / 2
        row, column = np.indices(size[::-1]) + 0.5
        x, y = low[0] + column * step, high[1] - row * step
        paved = (lot[0] < x) & (x < lot[2]) & (lot[1] < y) & (y < lot[3])
        content = io.BytesIO()
        picture = Image.fromarray(paved[1:] if mode == "wrong_size" else paved)
        if mode in ("half_covered", "not_covered"):
            picture = picture.convert("RGB")
            picture.putalpha(Image.fromarray((x > -93.1005) & (mode == "half_covered")))
        picture.save(content, "PNG")
        self.server.png = content.getvalue()
        extent = dict(zip(("xmin", "ymin", "xmax", "ymax"), (*low, *high), strict=True))
        return {
            "href": "file:///export.png"
            if mode == "file_link"
            else f"{self.server.url}/export.png",
            "width": int(size[0]),
            "height": int(size[1]),
            "extent": extent | {"spatialReference": {"wkid": wkid}},
        }

    def reply(self, body):
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), ImageServer) as mock:
        mock.mode, mock.finished = "plain", threading.Event()
        mock.url = f"http://127.0.0.1:{mock.server_port}"
        thread = threading.Thread(target=mock.serve_forever, args=(0.01,))
        thread.start()
        yield mock
        mock.finished.set()
        mock.shutdown()
        thread.join()


def build(folder, url, fixture=FIXTURE, imagery=None, **options):
    source = imagery or ImagerySource(name="Desrio County", image_server=url, redistributable=True)
    path = samples.write_json(folder / "fixture.json", fixture)
    return pavebench.case_from_propaving(
        path, folder / "case", case_id="../../up", imagery=source, **options
    )


@pytest.mark.parametrize(("mode", "width"), [("plain", 525), ("resized", 262), ("mercator", 525)])
def test_the_outline_sits_on_the_returned_image(mode, width, server, tmp_path):
    server.mode = mode
    case = pavebench.load_case(build(tmp_path, server.url), allow_guide=True)
    with Image.open(case.image_path) as image:
        assert pavebench.score_mask(case, np.asarray(image)).iou > 0.99
    assert case.width == width
    assert case.pavement.region.area * case.meters_per_pixel**2 == pytest.approx(
        LOT_SQUARE_METRES, rel=0.003
    )
    assert sorted(path.name for path in tmp_path.rglob("*")) == [
        "case",
        "fixture.json",
        "gold.geojson",
        "image.png",
        "metadata.json",
    ]


def test_without_fetching_the_extent_is_what_the_server_returns(server, tmp_path):
    fetched = samples.read_json(build(tmp_path / "a", server.url))
    offline = samples.read_json(build(tmp_path / "b", server.url, fetch=False))
    assert offline["imagery"]["bbox"] == pytest.approx(fetched["imagery"]["bbox"], abs=1e-12)
    assert (offline["imagery"]["imageFile"], offline["imagery"]["imageryStatus"]) == (
        None,
        "declared_not_fetched",
    )


@pytest.mark.parametrize(
    ("mode", "cause"),
    [
        ("json_error", "answered with an error: .*Invalid bbox"),
        ("image_error", "sent text, not an image: .*Invalid bbox"),
        ("http_error", "answered 503"),
        ("image_gone", "answered 503"),
        ("login_page", "its reply: not valid JSON"),
        ("silent", "timed out after 0.2 s"),
        ("cut_off", "cut off"),
        ("wrong_size", "525x741, but the server announced 525x742"),
        ("file_link", "must start with http"),
    ],
)
def test_a_failure_leaves_no_half_made_case(mode, cause, server, tmp_path):
    server.mode = mode
    with pytest.raises(InputError, match=cause):
        build(
            tmp_path,
            server.url,
            timeout=0.2 if mode == "silent" else 60,
            manifest=tmp_path / "m.jsonl",
        )
    assert [path.name for path in tmp_path.iterdir()] == ["fixture.json"]


def test_a_failure_leaves_an_earlier_case_whole(server, tmp_path):
    folder = build(tmp_path, server.url).parent
    before = {path: path.read_bytes() for path in folder.iterdir()}
    server.mode = "cut_off"
    with pytest.raises(InputError):
        build(tmp_path, server.url, export_gsd=0.3)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_what_the_server_leaves_transparent_is_ignored(server, tmp_path):
    server.mode = "not_covered"
    with pytest.raises(pavebench.InputError, match="whole image is transparent"):
        build(tmp_path, server.url)
    server.mode = "half_covered"
    case = pavebench.load_case(build(tmp_path, server.url), allow_guide=True)
    assert case.ignored.area == pytest.approx(case.width * case.height / 2, rel=0.01)
    assert case.counted_click is not None


def test_the_longer_side_is_capped(server, tmp_path):
    size = samples.read_json(build(tmp_path, server.url, max_pixels=100, fetch=False))["imageSize"]
    assert size == {"width": 71, "height": 100}


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"redistributable": "false"}, "Expected `bool`"),
        ({"redistributable": False}, "not declared redistributable"),
        ({"name": "Bing Maps aerial"}, "names Bing"),
        ({"license": "Google Maps Platform terms"}, "names Google"),
        ({"imageServer": None}, "no imageServer"),
    ],
)
def test_imagery_that_may_not_back_a_case(config, cause, server, tmp_path):
    path = samples.write_json(
        tmp_path / "i.json", {"imageServer": server.url, "redistributable": True} | config
    )
    with pytest.raises(InputError, match=cause):
        build(tmp_path, None, imagery=pavebench.load_imagery_source(path), fetch=False)


def test_latitude_first_is_refused(server, tmp_path):
    swapped = {"geometry": samples.geojson([point[::-1] for point in LOT])}
    with pytest.raises(InputError, match="longitude, latitude"):
        build(tmp_path, server.url, swapped, fetch=False)
