import re

import pytest

from tests.support.shared import REPOSITORY

MOST_ENTRIES = {
    "evalcore": 6,
    "passage-eval": 24,
    "pavebench": 15,
    "sospa-eval": 19,
    "robometrics": 36,
}


@pytest.mark.parametrize("package", MOST_ENTRIES)
def test_the_page_shows_each_packages_true_folders(package):
    page = (REPOSITORY / "docs" / "architecture.md").read_text(encoding="utf-8")
    section = page.partition(f"### {package}\n")[2].partition("\n#")[0]
    shown = re.findall("`(.+?)`", "".join(re.findall(r"^\|.+?\|", section, re.MULTILINE)))
    source = REPOSITORY / "packages" / package / "src" / package.replace("-", "_")
    entries = [file.stem for file in source.glob("[!_]*.py")]
    entries += [f"{file.parent.name}/" for file in source.glob("[!_]*/__init__.py")]
    assert sorted(shown) == sorted(entries)
    assert len(entries) <= MOST_ENTRIES[package]
