"""The regression that fits confidences."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit, log_expit


def fit_logistic(features: ArrayLike, outcomes: ArrayLike, prior: ArrayLike, prior_weight: float) -> tuple[float, ...]:
    """Logistic regression, its intercept last, drawn toward prior coefficients."""
    wanted, prior = np.asarray(outcomes, dtype=float), np.asarray(prior, dtype=float)
    inputs = np.column_stack([np.asarray(features, dtype=float), np.ones(len(wanted))])

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, pull = inputs @ weights, weights - prior
        loss = -log_expit((2 * wanted - 1) * logits).sum() + prior_weight * pull @ pull / 2
        return loss, inputs.T @ (expit(logits) - wanted) + prior_weight * pull

    return tuple(minimize(cost, prior, jac=True, method="L-BFGS-B").x.round(4).tolist())
