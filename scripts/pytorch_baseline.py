"""Time LEAPS's network in batched PyTorch: pytorch_baseline.py [D [DEVICE]].

The weights and data are random and have the shapes of a `leaps` data set. The grammar
mask is left out, which favours PyTorch.
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import torch
from torch import nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pack_padded_sequence

D = int(sys.argv[1]) if len(sys.argv) > 1 else 256
DEVICE = torch.device(sys.argv[2] if len(sys.argv) > 2 else "cuda")
TOKENS, STEPS, BATCH, DEMONSTRATIONS, STATES = 51, 45, 256, 10, 8

net = nn.ModuleDict(
    {
        "embedding": nn.Embedding(TOKENS, TOKENS),
        "encoder": nn.GRU(TOKENS, D),
        "posterior": nn.Linear(D, 2 * D),
        "decoder": nn.GRU(TOKENS + D, D),
        "head": nn.Sequential(nn.Linear(2 * D + TOKENS, D), nn.Tanh(), nn.Linear(D, TOKENS)),
        "scene": nn.Sequential(
            *(nn.Conv2d(16, 32, 3), nn.ReLU(), nn.Conv2d(32, 32, 3), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(512, D), nn.ReLU()),
        ),
        "action": nn.Embedding(6, 6),
        "executor": nn.GRU(2 * D + 6, D),
        "policy": nn.Sequential(
            nn.Linear(D, D), nn.Tanh(), nn.Linear(D, D), nn.Tanh(), nn.Linear(D, 6)
        ),
    }
).to(DEVICE)
optimiser = torch.optim.Adam(net.parameters())
lengths = torch.randint(7, 31, [BATCH]).sort(descending=True).values
texts = torch.randint(TOKENS, [int(lengths[0]), BATCH], device=DEVICE)
actions = torch.randint(6, [STATES, BATCH * DEMONSTRATIONS], device=DEVICE)
scenes = torch.rand(actions.numel(), 16, 8, 8, device=DEVICE)


def decode(count: int) -> None:
    with torch.no_grad():
        vectors = torch.randn(1, count, D, device=DEVICE)
        state, tokens = vectors, torch.zeros(1, count, dtype=torch.long, device=DEVICE)
        for _ in range(STEPS):
            inputs = torch.cat([net["embedding"](tokens), vectors], 2)
            _, state = net["decoder"](inputs, state)
            tokens = net["head"](torch.cat([state, inputs], 2)).argmax(2)
        tokens.cpu()


def train() -> None:
    embedded = net["embedding"](texts)
    _, state = net["encoder"](pack_padded_sequence(embedded, lengths))
    mu, log_sigma = net["posterior"](state).chunk(2, 2)
    vectors = mu + log_sigma.exp() * torch.randn_like(mu)
    inputs = torch.cat([embedded, vectors.expand(len(texts), -1, -1)], 2)
    packed = pack_padded_sequence(inputs, lengths)
    states, _ = net["decoder"](packed, vectors)
    logits = net["head"](torch.cat([states.data, packed.data], 1))
    loss = cross_entropy(logits, pack_padded_sequence(texts, lengths).data)
    loss += 0.05 * (mu**2 + (2 * log_sigma).exp() - 2 * log_sigma - 1).mean()

    vectors = vectors.repeat_interleave(DEMONSTRATIONS, 1)
    seen = net["scene"](scenes).view(STATES, -1, D)
    inputs = torch.cat([vectors.expand_as(seen), seen, net["action"](actions)], 2)
    states, _ = net["executor"](inputs, vectors)
    loss += cross_entropy(net["policy"](states).flatten(0, 1), actions.flatten())
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    loss.item()


def per_second(job: Callable[[], None]) -> float:
    job()
    start, runs = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < 3:
        job()
        runs += 1
    return runs / elapsed


for count in [4096, 32768] if DEVICE.type == "cuda" else [256]:
    rate = count * per_second(partial(decode, count))
    print(f"d = {D}, batches of {count}: {rate:.0f} vectors/s")
print(f"d = {D}: {per_second(train):.2f} training steps/s")
