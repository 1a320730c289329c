import yaml

from tests.support.shared import REPOSITORY


def test_the_navigation_lists_every_page_once():
    sections = yaml.safe_load((REPOSITORY / "mkdocs.yml").read_text(encoding="utf-8"))["nav"]
    listed = [page for section in sections for pages in section.values() for page in pages]
    docs = REPOSITORY / "docs"
    assert sorted(listed) == sorted(p.relative_to(docs).as_posix() for p in docs.rglob("*.md"))
