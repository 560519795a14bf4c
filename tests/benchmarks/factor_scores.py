"""Our standard scores beside disent's, on the sprites: python tests/benchmarks/factor_scores.py [CODES.npy]

It needs `pip install disent`. Both get the same codes, and the same rows to fit on.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import pandas as pd
import torch
from disent.metrics import _dci, _factor_vae, _mig, _sap
from scipy.stats import special_ortho_group

import studio

sprites, rng = studio.open_collection("sprites"), np.random.default_rng(1)
factors = np.column_stack(
    [pd.factorize(sprites.table[name], sort=True)[0] for name in sprites.origin.factors]
)
sizes = factors.max(axis=0) + 1
perfect = (factors - factors.mean(axis=0)) / factors.std(axis=0) + 0.01 * rng.normal(size=factors.shape)
kinds = {
    "perfect": perfect,
    "rotated": perfect @ special_ortho_group.rvs(len(sizes), random_state=0),
    "random": rng.normal(size=factors.shape),
} | {Path(path).stem: np.load(path) for path in sys.argv[1:]}
kinds = {name: codes.astype(np.float32) for name, codes in kinds.items()}


def theirs(codes):
    order = np.random.default_rng(0).permutation(len(codes))
    train, test = np.split(order, [2 * len(order) // 3])
    split = codes[train].T, factors[train].T, codes[test].T, factors[test].T
    # disent keeps collapsed dimensions. disentanglement_lib drops them, so they are dropped for it here.
    active = torch.tensor(codes[:, codes.std(axis=0, ddof=1) >= 0.05])
    by_factors = active[np.argsort(np.ravel_multi_index(factors.T, sizes))]
    dataset = SimpleNamespace(
        gt_data=SimpleNamespace(
            num_factors=len(sizes), sample_factors=lambda count: rng.integers(sizes, size=(count, len(sizes)))
        ),
        dataset_sample_batch=lambda count, mode: active[rng.integers(len(active), size=count)],
        dataset_batch_from_factors=lambda some, mode: by_factors[np.ravel_multi_index(some.T, sizes)],
    )
    np.random.seed(0)
    dci = _dci._compute_dci(*split)
    return {
        "MIG": _mig._compute_mig(codes.T, factors.T)["mig.discrete_score"],
        "DCI disentanglement": dci["dci.disentanglement"],
        "DCI completeness": dci["dci.completeness"],
        "DCI informativeness": dci["dci.informativeness_test"],
        "SAP, regression": _sap._compute_sap(*split, True)["sap.score"],
        "SAP, classification": _sap._compute_sap(*split, False)["sap.score"],
        "FactorVAE score": _factor_vae.metric_factor_vae(dataset, lambda x: x)["factor_vae.eval_accuracy"],
    }


with TemporaryDirectory() as folder:
    np.savez(path := Path(folder) / "codes.npz", **kinds)
    ours = studio.evaluate(path, sprites).pivot(index="measure", columns="code", values="value")[list(kinds)]
other = pd.DataFrame({name: theirs(codes) for name, codes in kinds.items()})
print(
    ours.round(3),
    other.round(3),
    f"Largest difference: {(ours - other).abs().max(axis=None):.4f}",
    sep="\n\n",
)
