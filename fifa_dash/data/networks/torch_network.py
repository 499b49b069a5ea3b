"""A PyTorch module. It is left as it was found: no hook stays, and no mode or gradient changes."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch

from fifa_dash._utils.arrays import Floats
from fifa_dash.data.images.images import Images
from fifa_dash.data.networks.network import OUTPUT, Layers, Network, check_layers, model_errors

#: Hooks belong to the module, so two callers would catch each other's activations.
_ONE_AT_A_TIME = threading.Lock()
#: As a prefix of a layer's name, this asks for the layer's input.
BEFORE = "before "


@dataclass(frozen=True)
class TorchNetwork(Network):
    module: Any

    def hidden(self, images: Images) -> list[str]:
        """Return the input of the last layer that has weights, so after any functional ReLU."""
        weighted = [BEFORE + n for n, m in self._layers.items() if [*m.parameters(recurse=False)]]
        with model_errors(images[:2]), torch.no_grad():
            *order, _ = self._forward(self._tensor(images[:2]), images[:2], weighted)
        return order[1:][-1:]

    def run(self, batch: Images, layers: Sequence[str]) -> Layers:
        with torch.no_grad():
            caught = self._forward(self._tensor(batch), batch, layers)
        return {layer: _array(caught[layer]) for layer in layers}

    def gradients(self, batch: Images, layer: str, units: Sequence[int]) -> Floats:
        with torch.enable_grad():
            pixels = self._tensor(batch).requires_grad_()
            values = self._forward(pixels, batch, [layer])[layer].reshape(len(batch), -1)
            gradients = [
                torch.autograd.grad(values[:, unit].sum(), pixels, retain_graph=True)[0]
                for unit in units
            ]
        return np.stack(list(map(_array, gradients)), axis=1)

    @property
    def _layers(self) -> dict[str, Any]:
        """The submodules that take hooks, which compiled ones do not."""
        modules, compiled = self.module.named_modules(), torch.jit.ScriptModule
        return {n: m for n, m in modules if n != OUTPUT and not isinstance(m, compiled)}

    def _tensor(self, batch: Images) -> Any:
        like = next(self.module.parameters(), torch.zeros(1))
        return torch.tensor(batch.as_floats().pixels, dtype=like.dtype, device=like.device)

    def _forward(self, pixels: Any, batch: Images, layers: Sequence[str]) -> dict[str, Any]:
        check_layers([layer.removeprefix(BEFORE) for layer in layers], list(self._layers))
        caught: dict[str, Any] = {}

        def catch(name: str, module: Any, inputs: Any, output: Any) -> None:
            caught.pop(name, None)
            # A copy, since the next layer may work in place.
            caught[name] = _first(inputs if name.startswith(BEFORE) else output).clone()

        with self._for_inference(), ExitStack() as hooks:
            for name in filter(None, layers):
                layer = self._layers[name.removeprefix(BEFORE)]
                hooks.enter_context(layer.register_forward_hook(partial(catch, name)))
            output = _first(self.module(self._shaped(pixels, batch)))
        return caught | {OUTPUT: output}

    def _shaped(self, pixels: Any, batch: Images) -> Any:
        """Put channels first for convolutions, flatten for a dense layer, or keep the layout."""
        weights = [each for each in self.module.parameters() if each.ndim > 1]
        if any(each.ndim == 4 for each in weights):
            return pixels.permute(0, 3, 1, 2).contiguous()
        if batch.layout in {"channels first", "flat by channel"}:
            pixels = pixels.permute(0, 3, 1, 2)
        is_flat = weights and weights[0].shape[1] == pixels[0].numel()
        return pixels.reshape((len(batch), -1) if is_flat else batch.as_given().shape).contiguous()

    @contextmanager
    def _for_inference(self) -> Iterator[None]:
        with _ONE_AT_A_TIME:
            modes = {each: each.training for each in self.module.modules()}
            self.module.eval()
            try:
                yield
            finally:
                for each, was_training in modes.items():
                    each.training = was_training


def _first(output: Any) -> Any:
    """Return the first tensor, where a layer returns a tuple or a dict."""
    if isinstance(output, dict):
        return next(iter(output.values()))
    return output[0] if isinstance(output, tuple | list) else output


def _array(tensor: Any) -> Floats:
    return tensor.detach().float().cpu().numpy()
