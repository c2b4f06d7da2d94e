import pytest

from homing.flight.commands import CommandRefusedError
from homing.flight.commands.phrase import Phrase
from homing.flight.commands.routing import choose_task, task_similarities
from homing.flight.plan import TASKS


def test_paraphrases_are_nearest_to_their_task() -> None:
    texts = ["remain in your position", "move 4 metres to the east", "fly round in circles", "make a square", "landing"]
    assert tuple(max(scores, key=scores.__getitem__) for scores in task_similarities(texts)) == TASKS


def test_a_score_is_that_of_the_nearest_example() -> None:
    assert task_similarities(["circle twice"])[0]["orbit"] == pytest.approx(1, abs=1e-4)


def test_similarity_decides_between_the_tasks_that_fit() -> None:
    step, tasks = Phrase("go_to", text="come down"), ("go_to", "land")
    assert choose_task(step, tasks, {"go_to": 0.8, "land": 0.6}) == "go_to"
    assert choose_task(step, tasks, {"go_to": 0.6, "land": 0.8}) == "land"
    with pytest.raises(CommandRefusedError, match="may mean"):
        choose_task(step, tasks, {"go_to": 0.7, "land": 0.7})
    with pytest.raises(CommandRefusedError, match="does not sound like"):
        choose_task(step, tasks, {"go_to": 0.05, "land": 0.0})
