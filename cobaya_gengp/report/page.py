"""One HTML page that holds a report's numbers, figures and tables, and loads nothing else."""

import base64
import html
from collections.abc import Mapping, Sequence
from importlib import resources

from cobaya_gengp import __version__
from cobaya_gengp.report import text
from cobaya_gengp.report.formats import printable
from cobaya_gengp.report.sections import sections
from cobaya_gengp.report.summary import summarise
from cobaya_gengp.report.table import Table
from cobaya_gengp.report.verdicts import Verdict, verdicts
from cobaya_gengp.results.posterior import Posterior


def page(
    title: str,
    warnings: Sequence[str],
    tables: Sequence[Table],
    notes: Sequence[str],
    captions: Mapping[str, str],
    files: Mapping[str, bytes | str],
    answers: Sequence[Verdict] = (),
) -> str:
    """`captions` names, by stem, the figures among `files`. JSON, CSV and LaTeX are appended."""
    body = [_tag("p", warning, ' class="warning"') for warning in warnings]
    body += [_tag("h1", title), *map(_verdict, answers)]
    figures = [_figure(files[f"{stem}.png"], caption) for stem, caption in captions.items()]
    shown, leading = list(map(_section, tables)), max(len(answers), 1)  # each answer's own table
    body += [*shown[:leading], *figures[:1]]
    if notes:
        body += [_tag("h3", "Notes"), "<ul>", *(_tag("li", note) for note in notes), "</ul>"]
    body += [*shown[leading:], *figures[1:], _tag("h3", "Files")]
    body += [
        f"<details>{_tag('summary', name)}<pre>{html.escape(content)}</pre></details>"
        for name, content in files.items()
        if isinstance(content, str) and name.endswith((".json", ".csv", ".tex"))
    ]
    body.append(_tag("footer", f"Made by cobaya_gengp {__version__}."))
    style = resources.files("cobaya_gengp.report").joinpath("page.css").read_text("utf-8")
    head = [
        '<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        _tag("title", title),
        f"<style>\n{style}</style>",
    ]
    lines = ["<!DOCTYPE html>", '<html lang="en">', "<head>", *head, "</head>", "<body>", *body]
    return "\n".join([*lines, "</body>", "</html>", ""])


def notebook_summary(result: Posterior) -> str:
    """The numbers that need no further fit, and their notes."""
    summary = summarise(result, 0, with_optimized=False)
    body = [_tag("h3", warning) for warning in text.warnings(summary)]
    body += [_tag("h2", text.title(summary)), *map(_verdict, verdicts(summary))]
    body += map(_section, sections(summary))
    return "\n".join([*body, *(_tag("p", note) for note in text.other_notes(summary))])


def _tag(name: str, content: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{html.escape(printable(content))}</{name}>"


def _verdict(verdict: Verdict) -> str:
    question = _tag("strong", verdict.question)
    return f'<p class="verdict">{question} {html.escape(verdict.answer)}</p>'


def _section(table: Table) -> str:
    rows = table.texts()
    cells = ("".join(_tag("td" if i else "th", cell) for cell in row) for i, row in enumerate(rows))
    return (
        _tag("h3", table.title)
        + "<table>\n"
        + "".join(f"<tr>{row}</tr>\n" for row in cells)
        + "</table>"
    )


def _figure(png: bytes | str, caption: str) -> str:
    assert isinstance(png, bytes)
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    image = f'<img alt="{html.escape(printable(caption))}" src="{source}">'
    return f"<figure>{image}{_tag('figcaption', caption)}</figure>"
