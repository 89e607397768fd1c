"""Which task and condition comes at each place for the participant who starts first, second and so on."""

import math
import random
from collections import Counter

_SWITCHES = 3_000


def _condition(row: int, task: int, tasks: int, conditions: int) -> int:
    return (task - row) % tasks * conditions // tasks


def latin_square(tasks: int, conditions: int) -> list[list[int]]:
    """Orders of the tasks, in which each task comes once at each place, and the conditions share each place evenly.

    No cyclic square of even size does the second, so columns are exchanged along cycles until one does or is closest.
    """

    def unevenness(column: list[int]) -> int:
        counts = Counter(_condition(row, task, tasks, conditions) for row, task in enumerate(column))
        return sum(count * count for count in counts.values())

    columns = [[(place - row) % tasks for row in range(tasks)] for place in range(tasks)]
    costs, floor = list(map(unevenness, columns)), unevenness([0] * tasks) * tasks
    best, chance = (sum(costs), list(columns)), random.Random(0)
    for _ in range(_SWITCHES):
        if best[0] == floor:
            break
        a, b = chance.sample(range(tasks), 2)
        left, right, row = list(columns[a]), list(columns[b]), chance.randrange(tasks)
        while left[row] == columns[a][row]:
            left[row], right[row] = right[row], left[row]
            row = columns[a].index(left[row])
        changed = unevenness(left), unevenness(right)
        # A worse square is taken now and then, to get out of a dead end.
        if sum(changed) <= costs[a] + costs[b] or chance.random() < 0.02:
            columns[a], columns[b], (costs[a], costs[b]) = left, right, changed
            if sum(costs) < best[0]:
                best = sum(costs), list(columns)
    return [list(order) for order in zip(*best[1], strict=True)]


def schedule(square: list[list[int]], conditions: int, within: bool, slot: int) -> list[tuple[int, int]]:
    """The task and the condition at each place. Every `tasks * conditions` slots hold each combination once."""
    tasks = len(square)
    if not within:
        row = (slot + slot // math.lcm(tasks, conditions)) % tasks
        return [(task, slot % conditions) for task in square[row]]
    turn, row = divmod(slot, tasks)
    return [(task, (_condition(row, task, tasks, conditions) + turn) % conditions) for task in square[row]]
