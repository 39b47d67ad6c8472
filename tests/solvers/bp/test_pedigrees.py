"""Where zeros put BP's fixed point at infinity, `auto` still gets there soon."""

import numpy as np
import pytest
from conftest import solve
from pedigrees import linkage, pedigree

# A step that falls as 1 / (4 t) is under the tolerance from here on.
PLAIN_SWEEPS = 2500


@pytest.mark.parametrize("seed", range(8))
def test_pedigrees_reach_a_fixed_point(seed):
    result = solve(pedigree(seed), "bp", save=["factor_marginals"])
    assert (result.status, result.warned) == ("converged", "")
    assert result.iterations < PLAIN_SWEEPS / 2
    # Only at a fixed point do the factors' beliefs, from the host's doubles, agree with these.
    start = 0
    for scope, table in linkage(seed)[1]:
        joint = result.factor_marginals[start : start + table.size].reshape(table.shape)
        start += table.size
        for axis, variable in enumerate(scope):
            summed = np.moveaxis(joint, axis, 0).reshape(joint.shape[axis], -1).sum(1)
            assert summed == pytest.approx(result.marginals[variable, : len(summed)], abs=2e-4)


def test_momentum_ends_where_plain_sweeps_do():
    model = pedigree(4)
    plain = solve(model, schedule="sweep", inertia=0.25, tolerance=2e-5, max_iterations=10000)
    assert plain.status == "converged" and plain.iterations > PLAIN_SWEEPS
    assert solve(model, "bp").marginals == pytest.approx(plain.marginals, abs=1e-3)
