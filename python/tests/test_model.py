import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

import karel_gpu as kg


@pytest.mark.parametrize("name", ["default", "wide"])
def test_a_model_decodes_as_the_command_does(name):
    model = kg.Model(name)
    vectors = np.random.default_rng(0).normal(0, 2, (300, model.dimensions))
    command = [sys.executable, "-m", "karel_gpu", "vae", "decode", "--json", "--model", name]
    text = "\n".join(json.dumps(row) for row in vectors.tolist())
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    expected = [kg.Program(line["program"]) if line["valid"] else None for line in lines]
    assert None in expected and len(set(expected)) > 100
    assert model.sha256[:8] in done.stderr

    assert model.decode(vectors) == expected
    assert model.decode(np.asfortranarray(vectors, np.float32)) == expected
    records = np.zeros(300, [("z", "f4", model.dimensions), ("tag", "i2")])
    records["z"] = vectors
    assert model.decode(records["z"]) == expected
    assert model.decode(vectors[1].tolist()) == expected[1]
    assert pickle.loads(pickle.dumps(model)).decode(vectors[::-1]) == expected[::-1]
    assert model.decode([]) == model.decode(vectors[:0]) == []


def test_a_large_batch_comes_back_whole_and_in_order():
    model = kg.Model(threads=1)
    vectors = np.random.default_rng(1).normal(size=(7, model.dimensions))
    assert model.decode(np.tile(vectors, (1000, 1))) == model.decode(vectors) * 1000


def test_bad_vectors_and_models_are_named():
    model = kg.Model()
    for shape in [(), (63,), (64, 2), (1, 1, 64)]:
        with pytest.raises(ValueError, match="vectors of 64 numbers"):
            model.decode(np.zeros(shape))
    with pytest.raises(ValueError, match="vector 1 holds NaN"):
        model.decode([[0.0] * 64, [float("nan")] * 64])
    with pytest.raises(FileNotFoundError, match="narrow.*`wide`"):
        kg.Model("narrow")


def test_the_wheel_searches_the_latent_space():
    options = {"space": "latent", "seeds": 1, "budget": 500}
    [row] = kg.search("Harvester", method="cebs", model="wide", **options)
    assert row["best_return"] == kg.Problem("Harvester").score(row["best_program"]) > 0
    assert kg.search("Harvester", method="cebs", model=kg.Model("wide"), **options) == [row]
