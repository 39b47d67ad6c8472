import numpy as np
import settle

agree = [[3, 1], [1, 3]]
chain = settle.Model.from_factors([2, 2, 2], [((0, 1), agree), ((1, 2), agree)])
print(settle.marginals(chain, evidence={2: 0}, schedule="flood"))
print(settle.map("configs/data/sprinkler.uai", kind="exact"))

rng = np.random.default_rng(0)
image = rng.random((20, 30))
labels = settle.segment(image, layers=3)
smoothed = settle.smooth(rng.dirichlet([1, 1, 1], (20, 30)), image)
groups = settle.group(np.corrcoef(rng.random((12, 5))), layers=4)  # or scipy.sparse
summary = settle.run("configs/model.json")

solver = settle.Solver(settle.Model("ising", rows=20, cols=30, coupling=2))
for _ in range(3):
    result = solver.solve(unaries=rng.normal(size=(20, 30)), warm=True)
    print(result.status, result.log10_z, result.marginals.shape)
