"""The paper's network for handwritten digits, and its noise. Needs PyTorch."""

from collections import OrderedDict
from pathlib import Path

import numpy as np
import torch
from torch import nn

#: The share of the pixels that the noise flips.
FLIPPED = 0.25
#: The paper's 9,216 + 128 + 128 activations. Outside training, dropout repeats the layer before.
LAYERS = ["flat", "dense", "dropout"]


def network() -> nn.Module:
    layers: OrderedDict[str, nn.Module] = OrderedDict(
        first=nn.Sequential(nn.Conv2d(1, 32, 3), nn.ReLU()),
        second=nn.Sequential(nn.Conv2d(32, 64, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Dropout(0.25)),
        flat=nn.Flatten(),
        dense=nn.Sequential(nn.Linear(9_216, 128), nn.ReLU()),
        dropout=nn.Dropout(0.5),
        scores=nn.Linear(128, 10),
    )
    return nn.Sequential(layers)


def mnist(data: Path, part: str) -> tuple[np.ndarray, np.ndarray]:
    """The "train" or "test" images from 0 to 1, and their digits."""
    with np.load(data / "raw" / "mnist.npz") as arrays:
        return arrays[f"x_{part}"].astype(np.float32) / 255, arrays[f"y_{part}"].astype(int)


def noisy(images: np.ndarray, seed: int) -> np.ndarray:
    flips = np.random.default_rng(seed).random(images.shape) < FLIPPED
    return np.where(flips, 1 - images, images)


def trained(data: Path, epochs: int, cache: Path) -> nn.Module:
    """Each epoch's weights are kept in `cache`, since one takes a minute or two."""
    torch.manual_seed(0)
    model = network()
    if not (cache / f"epoch-{epochs}.pt").exists():
        cache.mkdir(parents=True, exist_ok=True)
        images, digits = map(torch.from_numpy, mnist(data, "train"))
        optimiser = torch.optim.Adadelta(model.parameters(), lr=1.0, rho=0.95, eps=1e-7)
        for epoch in range(1, epochs + 1):
            for batch in torch.randperm(len(images)).split(128):
                optimiser.zero_grad()
                nn.functional.cross_entropy(model(images[batch, None]), digits[batch]).backward()
                optimiser.step()
            torch.save(model.state_dict(), cache / f"epoch-{epoch}.pt")
    model.load_state_dict(torch.load(cache / f"epoch-{epochs}.pt"))
    return model.eval()
