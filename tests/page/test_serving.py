import re

from ropagate.aws.api.public import PAGE


def test_browsers_may_keep_the_assets_of_one_release_but_never_the_page(empty):
    page = empty.fetch("/", token="")
    script = re.search(r'src="(/assets/(\w+)/start.js)"', page.data.decode())
    kept = empty.fetch(script[1], token="")
    assert page.headers["Cache-Control"] == "no-store"
    assert (kept.data, "immutable" in kept.headers["Cache-Control"]) == ((PAGE / "assets/start.js").read_bytes(), True)
    assert empty.fetch(script[1].replace(script[2], "0" * 12), token="").status == 404
    assert empty.fetch("/assets/start.js", token="").headers["Cache-Control"] == "no-store"
