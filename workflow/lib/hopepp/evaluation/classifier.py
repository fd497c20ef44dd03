"""The logistic regression that link prediction and node classification use."""

import warnings
from typing import Any

import numpy as np
lazy from scipy.linalg import LinAlgWarning
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.preprocessing import StandardScaler


def fit_logistic(X_train: np.ndarray, y_train: np.ndarray) -> Any:
    # On a singular Hessian, scikit-learn warns and falls back to another solver.
    with warnings.catch_warnings(action="ignore", category=LinAlgWarning):
        return LogisticRegression(solver="newton-cholesky", tol=1e-7).fit(X_train, y_train)


def classify_pairs(
    X_train: np.ndarray, y_train: np.ndarray, X_test: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the test pairs' scores and predicted labels. Both feature arrays are overwritten.

    Features are standardised, or the penalty would flatten the fit on scores as small as HOPE++'s.
    """
    scaler = StandardScaler(copy=False)
    model = fit_logistic(scaler.fit_transform(X_train), y_train)
    # The log-odds without their constant term, which would round the tiniest scores into a tie.
    scores = X_test @ (model.coef_[0] / scaler.scale_)
    return scores, model.predict(scaler.transform(X_test))
