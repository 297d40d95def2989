"""What a flag and a proposal do to a list that is synced from their topic."""

import pytest

from tagging_platform.activation.writeback.automatic_syncs import due_syncs, run_due_syncs
from tagging_platform.operations.privacy.objections import add_to_list
from tagging_platform.tagging.sensitivity.proposals import decide
from tagging_platform.taxonomy.scheme import TAXONOMY, Scheme, Topic
from tagging_platform.taxonomy.versions import current_scheme
from tests.activation.writeback.lab import SEGMENT, people
from tests.activation.writeback.platforms import RefusalError
from tests.activation.writeback.rest_platforms import Mailchimp
from tests.pipeline import records
from tests.schemes import propose, publish

pytestmark = pytest.mark.parametrize("platform", [Mailchimp], indirect=True)


@pytest.fixture
def status(lab, tagging):
    """Syncs 40 people who read about cancer, and gives the status that `syncs list` shows."""
    topics = [Topic("health", None, "Health"), Topic("cancer", "health", "Cancer")]
    publish(lab.home, Scheme(topics), "test", "")
    tagging("segments", "edit", SEGMENT, "--rule", "engaged(cancer)")
    lab.start_with(40)
    return lambda: records(tagging("syncs", "list", "--format", "jsonl").stdout)[0]["status"]


def test_a_flag_empties_the_list_with_no_build_and_no_confirmation(lab, platform, tagging, status):
    said = tagging("privacy", "accept", "health").stderr

    assert (platform.synced, status(), due_syncs(lab.home)) == (set(), "emptied", [])
    assert "40 removed" in said


def test_a_flagged_list_is_never_done_and_stays_due_while_it_has_members(lab, platform, status):
    def down(_call):
        raise RefusalError(503, "Down")

    decide(lab.home, TAXONOMY, ["health"], "test", is_sensitive=True)
    assert status() == "emptying"
    lab.erase(*people(0, 1))
    assert (status(), len(platform.synced)) == ("emptying", 39)

    working, platform.before = platform.before, down
    list(run_due_syncs(lab.home))
    assert status() == "failed"

    platform.before = working
    list(run_due_syncs(lab.home))
    assert (status(), platform.synced) == ("emptied", set())


def test_a_proposal_pauses_the_sync_and_asks(lab, platform, tagging, status):
    propose(lab.home, Scheme([]), current_scheme(lab.home.state))
    assert status() == "paused"
    add_to_list(lab.home, people(0, 1), "test")

    run = lab.run([], confirmed_removals=40)
    assert (run.status, platform.synced) == ("paused", set(people(1, 40)))
    assert "Is it sensitive?" in run.summary()

    tagging("privacy", "dismiss", "health", "--branch")
    assert lab.run(people(1, 41)).status == "done"
    assert platform.synced == set(people(1, 41))
