"""Jobs that a version without line maps stored."""

import lzma
import os

from playwright.sync_api import expect

from support.browser import get_text_view
from support.server import Server
from support.tools import ROOT


def test_old_job_shows_available_data_and_suggests_replay(page, tmp_path):
    packed = ROOT / "tests/integration/store/revision_0001/accforge.db.xz"
    (tmp_path / "accforge.db").write_bytes(lzma.decompress(packed.read_bytes()))
    with Server(tmp_path, env={"ACCFORGE_PLAYGROUND_DIR": os.environ.get("PLAYGROUND_DIR", "")}) as old:
        [job] = old.list_job_ids(label="build=7")
        page.goto(f"{old.url}/#/jobs/{job}?tab=passes&step=input")
        expect(get_text_view(page, "The input, as the passes get it")).to_contain_text("%factor")
        expect(page.get_by_label("Followed line")).to_contain_text("Replay it to follow lines")
        page.get_by_role("tab", name="Kernels").click()
        expect(page.get_by_role("tabpanel")).to_contain_text("stored no launch shapes")
        page.goto("about:blank")
