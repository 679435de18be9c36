"""`heddle check` and a plain vector-clock detector agree. `make races` tries many more programs."""

from agreement import compare


def test_random_programs():
    disagreements, compared = compare(400)
    assert disagreements == []
    assert min(compared["racy variables"], compared["race-free variables"]) > 400
    assert 80 < compared["stream races"] < 320
