"""scikit-learn estimators that build a race as a graph and simulate it."""
