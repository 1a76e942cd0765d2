"""Bayesian search. The study is rebuilt from the trials so far, so it needs no storage of its own."""

from typing import Any

import optuna
from optuna.distributions import FloatDistribution, IntDistribution

from recommender.training import params_type_of, searches

RANDOM_TRIALS = 8  # before the sampler trusts its model of the scores

Space = dict[str, FloatDistribution | IntDistribution]


def space_of(model: str, fixed: dict[str, Any]) -> Space:
    fields = params_type_of(model).model_fields
    return {
        name: IntDistribution(int(search.low), int(search.high), search.log)
        if fields[name].annotation in (int, int | None)
        else FloatDistribution(search.low, search.high, log=search.log)
        for name, search in searches(model).items()
        if name not in fixed
    }


def propose(
    space: Space, gains: list[tuple[dict[str, Any], float]], count: int, seed: int
) -> list[dict[str, Any]]:
    """`gains` holds the parameters tried and how good they were; higher is better."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=RANDOM_TRIALS)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    distributions: Any = space
    for params, gain in gains:
        # A model's defaults may lie outside the space, or be left to the model.
        if all(
            params[name] is not None and span.low <= params[name] <= span.high for name, span in space.items()
        ):
            point = {name: params[name] for name in space}
            study.add_trial(optuna.trial.create_trial(params=point, distributions=distributions, value=gain))
    asked = [study.ask(distributions).params for _ in range(count)]
    return [{name: _rounded(params[name], span) for name, span in space.items()} for params in asked]


def _rounded(value: float, span: FloatDistribution | IntDistribution) -> float:
    """To what a person would type."""
    return (
        value if isinstance(span, IntDistribution) else min(max(float(f"{value:.3g}"), span.low), span.high)
    )
