"""Sphinx's settings for the manual and the API reference."""

from pathlib import Path

from pygments.lexers.special import TextLexer

project = "gymnasium-bandits"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "docs/api/contents"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**"]
exclude_patterns = [".*"]
myst_heading_anchors = 3
default_role = "literal"  # docstrings mark code with single backticks
napoleon_use_ivar = True
autodoc_typehints = "none"
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
html_theme_options = {"page_width": "70rem"}
templates_path = ["templates"]
html_additional_pages = {"index": "to_readme.html"}


def setup(app):
    # The pages are read from where they lie in the repository, so that one link serves both.
    app.srcdir = Path(__file__).resolve().parents[2]
    app.add_lexer("csv", TextLexer)
