import pytest

from tests.modes import in_every_mode
from tests.promises import checks, hills, side_view
from tests.promises.games import FIRST_ACTION_GAME, FIRST_WITH_DRIFT, FIRST_WITH_SHAPES, draw_game
from tests.selection import kept

GAMES_EACH = 8


def check_games(first, mode, seed):
    for number in range(seed * GAMES_EACH, (seed + 1) * GAMES_EACH):
        game = draw_game(first + number, mode)
        assert checks.broken_promises(game) == [], f"\n{game}"


@in_every_mode
@pytest.mark.parametrize("seed", range(8))
def test_every_order_keeps_its_promises(mode, seed):
    check_games(0, mode, seed)


@in_every_mode
@pytest.mark.parametrize("seed", range(4))
def test_so_do_players_and_their_enemies(mode, seed):
    check_games(FIRST_ACTION_GAME, mode, seed)


@in_every_mode
@pytest.mark.parametrize("seed", range(4))
def test_so_do_all_of_those_among_shapes(mode, seed):
    check_games(FIRST_WITH_SHAPES, mode, seed)


@in_every_mode
@pytest.mark.parametrize("seed", range(2))
def test_so_do_orders_for_points_that_move(mode, seed):
    check_games(FIRST_WITH_DRIFT, mode, seed)


@pytest.mark.parametrize("seed", [*range(8), *kept(77)])
def test_so_do_agents_with_gravity(seed, fresh_world):
    for number in range(seed * GAMES_EACH, (seed + 1) * GAMES_EACH):
        assert side_view.broken_promises(number) == [], number


@pytest.mark.parametrize(
    "seed",
    [
        *kept(372, 490, 579, 849, 1667, 1751, 2009, 2737, 2833, 3020, 3135, 3495, 3598),
        *kept(50313, 50381, 50585, 50751, 50875, 51447, 51865, 60949, 3000065, 4001158),
        *kept(5003323, 5003645, 5003763, 5004597, 6010623, 6011255, 6012374),
    ],
)
def test_games_that_once_broke_one(seed):
    assert checks.broken_promises(draw_game(seed)) == []


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda record: record.statuses[-1].fill(2), "is MOVING at the end"),
        (lambda record: record.arrivals[0].extend([7, 8, 9, 10]), "arrived in frames"),
        (lambda record: record.places[5:].__iadd__(3), "faster than its speed"),
        (lambda record: record.places[5:].__iadd__(3), "from its goal"),
        (lambda record: record.points[1:].__isub__(5000), "in a wall"),
    ],
)
def test_the_checks_notice_a_spoilt_record(spoil, fault, monkeypatch):
    def is_plain(game):
        is_simple = game.lattice == "squares" and game.mode.diagonals == "both_free" and not game.incidents
        return is_simple and [(npc.order, npc.options, npc.traits) for npc in game.npcs] == [
            ("go_to", {}, {})
        ]

    game = next(filter(is_plain, map(draw_game, range(9000))))
    spoil(record := checks.play(game))
    monkeypatch.setattr(checks, "play", lambda *_, **__: record)
    assert any(fault in each for each in checks.broken_promises(game))


def test_a_route_that_is_delivered_first_after_a_restore_costs_the_same_work():
    game = draw_game(4203852)
    assert all([game.shapes, game.mode.has_tight_budget, (0.2, "save") in game.incidents])
    assert checks.broken_promises(game) == []


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("first", [0, hills.FIRST_STIRRED])
def test_so_do_mixed_bodies_among_slopes(first, seed, fresh_world):
    for number in range(first + seed * GAMES_EACH, first + (seed + 1) * GAMES_EACH):
        assert hills.broken_promises(number) == [], number


@pytest.mark.parametrize("seed", kept(17, 150, 152, 210, 333, 514, 593, 607, 5276))
def test_hills_that_once_held_someone_up(seed, fresh_world):
    assert hills.broken_promises(seed) == []
