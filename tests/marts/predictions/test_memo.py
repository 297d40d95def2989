"""What is kept from one build to the next saves work, and changes no prediction."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest

from tagging_platform.marts.predictions.backtest import campaign_predictions
from tagging_platform.marts.predictions.history import History
from tagging_platform.marts.predictions.memo import Memo, digest
from tagging_platform.marts.predictions.norms import Norms
from tagging_platform.marts.predictions.replay import Replay
from tests.marts.predictions.audience import Audience

AUDIENCE = Audience(people=150, sends=6)
LAST_DAY = 5 * 14


def predicted(history, folder=None):
    memo = Memo(folder)
    replay = Replay(history, memo)
    found = campaign_predictions(replay).rows(), replay.model(), replay.model(with_taste=False)
    memo.forget_unused()
    return found


def changed(change):
    catalogue, (offers, deliveries, reads) = AUDIENCE.catalogue, AUDIENCE.frames
    match change:
        case "a tag":
            catalogue = replace(catalogue, chances=catalogue.chances[::-1])
        case "a tag's acceptance":
            catalogue = replace(catalogue, confirmed=catalogue.chances)
        case "a text":
            catalogue = replace(catalogue, vectors=catalogue.vectors[::-1])
        case "a late click":
            reads = pl.concat([reads, reads.head(1).with_columns(person=pl.lit(149, pl.Int64))])
        case "an erasure":
            deliveries, reads = (each.filter(pl.col("person") != 7) for each in (deliveries, reads))
    return History.of(catalogue, AUDIENCE.people, offers, deliveries, reads)


@pytest.mark.slow
@pytest.mark.parametrize(
    "change", ["a tag", "a tag's acceptance", "a text", "a late click", "an erasure"]
)
def test_after_a_change_nothing_of_the_old_history_is_used_or_kept(tmp_path, change):
    predicted(AUDIENCE.history, kept := tmp_path / "kept")

    found = predicted(changed(change), kept)

    assert found == predicted(changed(change), fresh := tmp_path / "fresh")
    assert {file.name: digest([*np.load(file).values()]) for file in kept.iterdir()} == {
        file.name: digest([*np.load(file).values()]) for file in fresh.iterdir()
    }


@pytest.mark.slow
def test_a_new_campaign_is_the_only_one_replayed_though_it_shifts_every_number(
    tmp_path, monkeypatch
):
    earlier = AUDIENCE.history.before(LAST_DAY)
    predicted(earlier.within(earlier.pages_before(LAST_DAY)), tmp_path)
    shifts = {name: pl.col(name) + 1 for name in ("person", "campaign")}
    offers, deliveries, reads = (
        frame.with_columns(shift for name, shift in shifts.items() if name in frame)
        for frame in AUDIENCE.frames
    )
    newcomer = deliveries.tail(1).with_columns(person=0 * pl.col("person"))
    history = History.of(AUDIENCE.catalogue, 151, offers, pl.concat([deliveries, newcomer]), reads)
    expected = predicted(history)
    monkeypatch.setattr(Norms, "of_sample", norms := Mock(wraps=Norms.of_sample))

    assert predicted(history, tmp_path) == expected
    assert norms.call_count == 1


@pytest.mark.parametrize("length", [0, 3, -30])
def test_a_damaged_result_is_worked_out_again(tmp_path, length):
    memo, compute = Memo(tmp_path).under("inputs"), Mock(return_value={"values": np.arange(9)})
    memo.arrays(compute)
    [file] = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:length])

    results = [memo.arrays(compute)["values"].tolist() for _ in range(2)]

    assert results == [[*range(9)]] * 2
    assert compute.call_count == 2


def test_inputs_that_differ_only_in_their_form_have_different_digests():
    zeros = np.zeros(4, np.float32)
    forms = [zeros, zeros.reshape(2, 2), zeros.astype(np.int32), [1, 2], [12], [[1], 2], ["1", 2]]

    assert len({digest(form) for form in forms}) == len(forms)
