"""One self-contained HTML page."""

import base64
import json
from html import escape

from bandit_common import archive
from bandit_common.files import new_file
from gym_bandits.report.figures import render
from gym_bandits.report.tables import sections
from gym_bandits.report.text import Section, as_html
from gym_bandits.results.outcome import Outcome

_SETTINGS = (
    *("env", "env_kwargs", "runs", "steps", "seed"),
    *("feedback_every", "delay", "fixed_problem"),
)
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff;
       max-width: 72rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem } h2 { font-size: 1.05rem; margin-top: 2rem }
img { max-width: 100% } p { color: #555; margin: .4rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .7rem; border-bottom: 1px solid #ddd;
         white-space: nowrap }
"""


def write_html(result: Outcome, path: archive.PathLike, *, overwrite: bool = False) -> None:
    """Write the tables, the figure and the set-up to one file that needs no other."""
    with new_file(path, overwrite) as file:
        file.write(page(result, render(result, None, "png")).encode())


def page(outcome: Outcome, png: bytes) -> str:
    result = outcome.main
    title = escape(result.setup.get("title") or "Bandit comparison")
    built = [{"agent": r.label, "built as": r.agent} for r in result.values()]
    fallbacks = [r.note for r in result.values() if r.note]
    facts = {key: json.dumps(result.setup[key], ensure_ascii=False) for key in _SETTINGS}
    record = [{"setting": k, "value": f"{v:.300}"} for k, v in (facts | result.libraries).items()]
    parts = [*sections(outcome), Section("Agents", built, fallbacks), Section("Set-up", record, [])]
    image = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{_STYLE}</style>
<h1>{title}</h1>
<img alt="{escape(outcome.describe())}" src="{image}">
{as_html(parts)}
</html>
"""
