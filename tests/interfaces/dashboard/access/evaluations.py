from keepwell.evaluation.suites import saved
from keepwell.evaluation.suites.saved import Quote
from keepwell.recall.search.query import Search
from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.access.playground import ASKED, TRIAL
from tests.interfaces.dashboard.visitors import HOSTILE

ROWS = [
    Row("evaluations", "admin"),
    Row("evaluation_run", "admin", ("run",)),
    Row("saved_cases", "admin"),
    Row("download_cases", "admin"),
    Row("run_saved_cases", "admin"),
    Row("remove_case", "admin", ("case",), asks=True),
    Row("new_case", "admin", sent=TRIAL),
    Row("save_case", "admin", sent=TRIAL | {"name": "Another", "must": "script"}),
]


def furnish(team):
    team.key().store(HOSTILE, user_id=HOSTILE)
    return _failing(team, HOSTILE)


def grow(team, _ids):
    _failing(team, "Second")


def _failing(team, name):
    actor = team.key("admin").actor
    asked = Search(**ASKED, rerank=False)
    with team.inside():
        case = saved.save(actor, name, asked, must=[], must_not=[Quote(HOSTILE, asked.scope)])
        return {"case": case.id, "run": saved.run(actor).id}
