"""Turn stored rows into a network's input, on the device."""

import torch
from torch import Tensor


def as_input(rows: Tensor) -> Tensor:
    """Scale byte images to about unit size, in channels-last layout. Columns pass through."""
    if rows.ndim == 2:
        return rows
    return (rows.permute(0, 3, 1, 2).float() - 128) / 64


def gather_moved(images: Tensor, rows: Tensor, moves: Tensor) -> Tensor:
    """Pick, shift and mirror a batch in one gather, repeating the edge to fill the gap."""
    _, height, width, _ = images.shape
    down, right, mirrored = moves.unsqueeze(2).unbind(1)
    ys = (torch.arange(height, device=images.device) - down).clamp(0, height - 1)
    xs = (torch.arange(width, device=images.device) - right).clamp(0, width - 1)
    xs = torch.where(mirrored.bool(), width - 1 - xs, xs)
    return images[rows[:, None, None], ys[:, :, None], xs[:, None, :]]
