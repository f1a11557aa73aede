"""The answers with which a report of dark energy opens: does it evolve, and must w cross -1?"""

from typing import Any, NamedTuple

Summary = dict[str, Any]

EVOLVES, CROSSES = "Does dark energy evolve?", "Must w cross -1?"
# The least significance of each answer. Five sigma is the field's threshold for a discovery.
_ANSWERS = (
    (5.0, "Yes, if these data and their errors are right."),
    (3.0, "The data favour it, short of proof."),
    (2.0, "There is a hint of it, and no more."),
    (0.0, "These data do not show it."),
)


class Verdict(NamedTuple):
    question: str
    answer: str


def verdicts(summary: Summary) -> list[Verdict]:
    """Those of a GP on w that has been tested. Its notes say why a test is missing."""
    if not (crossing := summary["against_quintessence"]):
        return []
    never = "quintessence, a curve that cannot cross"
    found = [Verdict(CROSSES, _answer(crossing, never))]
    if evolution := summary["against_lcdm"]:
        found.insert(0, Verdict(EVOLVES, _answer(evolution, "ΛCDM")))
    if summary["disagreements"] or not summary["converged"]:
        return [Verdict(q, f"Heed the warning above first. {answer}") for q, answer in found]
    return found


def _answer(test: Summary, null: str) -> str:
    factor = f"ln B = {test['log_bayes_factor']:.1f}"
    if test["sigma"] is None:
        return f"There is no significance (see the notes). Against {null}, {factor}."
    sigma = round(test["sigma"], 1)  # the words follow the number as it is printed
    words = next(words for least, words in _ANSWERS if sigma >= least)
    return f"{words} The free curve of w is at {sigma:.1f} sigma ({factor}) against {null}."
