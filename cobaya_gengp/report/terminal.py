"""A summary as the terminal shows it."""

import textwrap

from cobaya_gengp.report.formats import printable
from cobaya_gengp.report.sections import sections
from cobaya_gengp.report.text import Summary, other_notes, title, warnings
from cobaya_gengp.report.verdicts import verdicts


def terminal_text(summary: Summary) -> str:
    parts = [wrapped(warning) for warning in warnings(summary)]
    parts.append(printable(title(summary)))
    parts += [f"{asked}\n{wrapped(answer, '  ')}" for asked, answer in verdicts(summary)]
    parts += [table.text() for table in sections(summary)]
    parts.append("\n".join(wrapped(note, "- ") for note in other_notes(summary)))
    return "\n\n".join(filter(None, parts))


def wrapped(text: str, bullet: str = "") -> str:
    indent = " " * len(bullet)
    return textwrap.fill(bullet + printable(text), 100, subsequent_indent=indent)
