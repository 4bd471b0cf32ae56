"""The files that describe the saved model: the summary, the page, the suspects and the findings."""

from pathlib import Path

from rollbench.base.files import write_text
from rollbench.base.release import VERSION
from rollbench.base.safe_csv import write_csv
from rollbench.model.folder import names
from rollbench.model.folder.state import State
from rollbench.model.folder.study import write_scores
from rollbench.model.folder.switch import Switch
from rollbench.model.predicting.saved import Model
from rollbench.model.report import commands, summary
from rollbench.model.report.facts import Facts
from rollbench.pages import templates_in


def write_results(switch: Switch, state: State, model: Model) -> str:
    """Returns the summary."""
    facts = Facts(state, model, switch.folder.absolute())
    write_scores(switch, state.held_out)
    write_csv(switch.path(names.SUSPECTS), [facts.suspects])
    if state.findings:
        write_text(switch.path(names.FINDINGS), state.findings.model_dump_json(indent=2) + "\n")
    template = "two_classes.html" if len(model.labels) == 2 else "many_classes.html"
    page = templates_in(Path(__file__).parent).get_template(template)
    next_commands = commands.next_commands(state.study, facts.folder)
    write_text(
        switch.path(names.REPORT),
        page.render(facts=facts, words=summary, commands=next_commands, version=VERSION),
    )
    write_text(switch.path(names.SUMMARY), text := summary.summary(facts))
    return text
