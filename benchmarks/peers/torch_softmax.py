"""One epoch of the textbook skip-gram in plain PyTorch: PAIRS.npy OUT.npz WORD_COUNT"""

import sys

import numpy as np
import torch

pairs = torch.from_numpy(np.load(sys.argv[1])).long()
word_count = int(sys.argv[3])
torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Embedding(word_count, 600, max_norm=1), torch.nn.Linear(600, word_count))
optimiser = torch.optim.Adam(model.parameters(), lr=0.005, fused=True)
for batch in pairs[torch.randperm(len(pairs))].split(2048):
    optimiser.zero_grad()
    torch.nn.functional.cross_entropy(model(batch[:, 0]), batch[:, 1]).backward()
    optimiser.step()
with torch.no_grad():
    np.savez(
        sys.argv[2], inputs=model[0](torch.arange(word_count)), outputs=model[1].weight, bias=model[1].bias
    )
