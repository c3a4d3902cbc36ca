import itertools
import random

import pytest

from tests.pairs.errand import Choice
from tests.pairs.features import FEATURES, draw_choice, play

PLAIN = Choice(*(each[0] for each in FEATURES))


def pairs_in(choice):
    return itertools.combinations(zip(Choice._fields, choice, strict=True), 2)


def choices_for_all_pairs():
    """Each pair of features that is not refused is in one of these."""
    dice, met = random.Random(0), set()
    features = [[(name, each) for each in values] for name, values in FEATURES._asdict().items()]
    for lists in sorted(itertools.combinations(features, 2), key=lambda two: -len(two[0]) * len(two[1])):
        for pair in itertools.product(*lists):
            if pair not in met and (choice := draw_choice(dice, **dict(pair))):
                met.update(pairs_in(choice))
                yield choice


@pytest.mark.slow(cases=30)
@pytest.mark.parametrize("choice", list(choices_for_all_pairs()), ids=lambda choice: str(tuple(choice)))
def test_any_two_features_work_together(choice, tmp_path):
    play(choice, tmp_path)


@pytest.mark.parametrize(
    ("features", "cause"),
    [
        ({"order": "pace"}, "gravity"),
        ({"view": "side", "body": "flyer", "order": "pace"}, "gravity"),
        ({"view": "side", "crowd": "tiles"}, "gravity"),
        ({"view": "side", "body": "vehicle"}, "gravity"),
        ({"crowd": "tiles", "body": "wide"}, "tiles"),
        ({"crowd": "tiles", "body": "vehicle"}, "tiles"),
        ({"view": "hexagonal x odd", "body": "wide"}, "hexagon"),
    ],
    ids=str,
)
def test_the_others_are_refused(features, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        play(PLAIN._replace(**features), tmp_path)
