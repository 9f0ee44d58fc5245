"""A genetic algorithm of your own, plotted beside hill climbing.

python examples/genetic.py
"""

import numpy as np

import karel_gpu as kg

TASKS, SEEDS, BUDGET = ["DoorKey", "Snake"], range(1, 9), 50_000
POPULATION, TOURNAMENT = 500, 4


def genetic(run: kg.Run) -> None:
    space, rng = kg.Space(seed=run.seed), np.random.default_rng(run.seed)
    population = space.sample(POPULATION)
    scores = run.score(population)
    while not run.is_over:
        rivals = rng.integers(POPULATION, size=(POPULATION, 2, TOURNAMENT))
        winners = np.take_along_axis(rivals, scores[rivals].argmax(2, keepdims=True), 2)
        pairs = [(population[a], population[b]) for a, b in winners[..., 0]]
        population = [space.edit(parent, donor=donor) for parent, donor in pairs]
        scores = run.score(population)


settings = {"population": POPULATION, "tournament": TOURNAMENT}
for run in kg.Recorder(
    "runs/genetic", "genetic", TASKS, seeds=SEEDS, budget=BUDGET, settings=settings
):
    genetic(run)
    print(run.task, run.seed, run.best)

kg.search(TASKS, method="hc", seeds=SEEDS, budget=BUDGET, out="runs/genetic-hc")
print("Open", kg.report(["runs/genetic", "runs/genetic-hc"]) / "index.html")
