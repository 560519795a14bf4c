"""DINOv2's vision transformer (Oquab et al., 2023), kept at a byte per weight."""

from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor, nn

DINO = "facebook/dinov2-small"
PATCH = 14
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_HEAD_WIDTH, _EPSILON = 64, 1e-6


class _ByteLinear(nn.Module):
    """Each row of the weights is whole numbers times a step of its own."""

    weight: Tensor
    step: Tensor
    bias: Tensor

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.register_buffer("weight", torch.zeros(after, before, dtype=torch.int8))
        self.register_buffer("step", torch.zeros(after))
        self.register_buffer("bias", torch.zeros(after))

    def forward(self, values: Tensor) -> Tensor:
        return F.linear(values, self.weight * self.step[:, None], self.bias)

    def take(self, weight: Tensor, bias: Tensor) -> None:
        self.step = weight.abs().amax(dim=1).clamp(min=1e-12) / 127
        self.weight, self.bias = (weight / self.step[:, None]).round().to(torch.int8), bias.clone()


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(width, _EPSILON), nn.LayerNorm(width, _EPSILON)
        self.qkv, self.mix = _ByteLinear(width, 3 * width), _ByteLinear(width, width)
        self.widen, self.narrow = _ByteLinear(width, 4 * width), _ByteLinear(4 * width, width)

    def forward(self, tokens: Tensor) -> Tensor:
        heads = self.qkv(self.norm1(tokens)).unflatten(2, (3, -1, _HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        tokens = tokens + self.mix(F.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2))
        return tokens + self.narrow(F.gelu(self.widen(self.norm2(tokens))))

    def take(self, weights: Mapping[str, Tensor]) -> None:
        kinds = ("weight", "bias")
        for name in ("norm1", "norm2"):
            self.get_submodule(name).load_state_dict({kind: weights[f"{name}.{kind}"] for kind in kinds})
        parts = [f"attention.attention.{each}" for each in ("query", "key", "value")]
        self.qkv.take(*(torch.cat([weights[f"{part}.{kind}"] for part in parts]) for kind in kinds))
        self.widen.take(weights["mlp.fc1.weight"], weights["mlp.fc1.bias"])
        for layer, name, number in ((self.mix, "attention.output.dense", 1), (self.narrow, "mlp.fc2", 2)):
            scale = weights[f"layer_scale{number}.lambda1"]
            layer.take(scale[:, None] * weights[f"{name}.weight"], scale * weights[f"{name}.bias"])


class Dino(nn.Module):
    """From `(N, 3, H, W)` in [-1, 1] to each block's `(N, width, H / 14, W / 14)` features."""

    first: Tensor
    places: Tensor

    def __init__(self, width: int = 384, depth: int = 12, patches: int = 37) -> None:
        super().__init__()
        self.embed = nn.Conv2d(3, width, PATCH, PATCH).requires_grad_(False)
        self.register_buffer("first", torch.zeros(1, 1, width))
        self.register_buffer("places", torch.zeros(1, width, patches, patches))
        self.blocks = nn.ModuleList(_Block(width) for _ in range(depth)).requires_grad_(False)

    def forward(self, images: Tensor) -> list[Tensor]:
        mean, deviation = (images.new_tensor(each).view(3, 1, 1) for each in (_MEAN, _DEVIATION))
        patches = self.embed((images / 2 + 0.5 - mean) / deviation)
        patches = patches + F.interpolate(self.places.contiguous(), patches.shape[2:], mode="bicubic")
        tokens = torch.cat([self.first.expand(len(images), -1, -1), patches.flatten(2).mT], dim=1)
        levels = []
        for block in self.blocks:
            tokens = block(tokens)
            levels.append(tokens[:, 1:].mT.reshape(patches.shape))
        return levels

    def take(self, weights: Mapping[str, Tensor]) -> "Dino":
        """`weights` are named as in the file that Hugging Face serves."""
        self.embed.load_state_dict(_under(weights, "embeddings.patch_embeddings.projection."))
        places = weights["embeddings.position_embeddings"]
        self.first = weights["embeddings.cls_token"] + places[:, :1]
        self.places = places[:, 1:].mT.reshape(self.places.shape)
        for number, block in enumerate(self.blocks):
            assert isinstance(block, _Block)
            block.take(_under(weights, f"encoder.layer.{number}."))
        return self


def _under(weights: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): each for name, each in weights.items() if name.startswith(prefix)}
