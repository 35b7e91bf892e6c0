"""One step of PyTorch's Adam or AdamW. Its optimiser classes call this function, but take a second to load."""

import torch
from torch.optim.adamw import adamw


def adam(
    param: torch.Tensor, grad: torch.Tensor, m: torch.Tensor, v: torch.Tensor, step: int, **settings: float
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """`settings` are `lr`, `beta1`, `beta2`, `eps` and `weight_decay`. With no decay, AdamW is Adam."""
    param, m, v = param.clone(), m.clone(), v.clone()
    taken = torch.tensor(step - 1.0)  # PyTorch keeps the number of steps already taken
    adamw([param], [grad], [m], [v], [], [taken], amsgrad=False, maximize=False, **settings)  # type: ignore[arg-type]
    return param, m, v
