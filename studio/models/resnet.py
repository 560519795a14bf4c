"""The first stages of ResNet-18 (He et al., 2016), and their ImageNet weights for training to start from."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor, nn

from studio.devices import laid_out
from studio.errors import StudioError

IMAGENET = "timm/resnet18.a1_in1k"
IMAGENET_TERMS = f"Training used {IMAGENET} (Wightman et al., 2021; Apache 2.0), which learnt from ImageNet."
WIDTHS = (64, 128, 256, 512)
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class _Block(nn.Module):
    """The names of the layers are timm's, so that its weights load as they are."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = after // before
        self.conv1, self.bn1 = nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after)
        self.conv2, self.bn2 = nn.Conv2d(after, after, 3, 1, 1, bias=False), nn.BatchNorm2d(after)
        shortcut = [nn.Conv2d(before, after, 1, stride, bias=False), nn.BatchNorm2d(after)]
        self.downsample = nn.Sequential(*shortcut * (stride > 1))

    def forward(self, features: Tensor) -> Tensor:
        branch = self.bn2(self.conv2(F.relu(self.bn1(self.conv1(features)), inplace=True)))
        return F.relu(branch + self.downsample(features), inplace=True)


class ResNet(nn.Module):
    """From `(N, 3, S, S)` in [-1, 1] to the stem's features, at S / 2, and each stage's, from S / 4 down."""

    def __init__(self, stages: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, WIDTHS[0], 7, 2, 3, bias=False), nn.BatchNorm2d(WIDTHS[0])
        self.stages = [f"layer{number + 1}" for number in range(stages)]
        for name, before, after in zip(self.stages, (WIDTHS[0], *WIDTHS), WIDTHS, strict=False):
            self.add_module(name, nn.Sequential(_Block(before, after), _Block(after, after)))
        self.register_buffer("centre", torch.tensor(_MEAN).view(3, 1, 1) * 2 - 1)
        self.register_buffer("scale", 0.5 / torch.tensor(_DEVIATION).view(3, 1, 1))

    def forward(self, images: Tensor) -> list[Tensor]:
        standard = (images - self.get_buffer("centre")) * self.get_buffer("scale")
        levels = [F.relu(self.bn1(self.conv1(laid_out(standard))))]
        features = F.max_pool2d(levels[0], 3, 2, 1)
        for name in self.stages:
            levels.append(features := self.get_submodule(name)(features))
        return levels

    def load_imagenet(self, notify: Callable[[str], None]) -> "ResNet":
        from huggingface_hub import hf_hub_download, try_to_load_from_cache  # late: only training needs it

        if not isinstance(path := try_to_load_from_cache(IMAGENET, "model.safetensors"), str):
            notify(f"Downloading {IMAGENET} (47 MB) from Hugging Face.")
            try:
                path = hf_hub_download(IMAGENET, "model.safetensors")
            except OSError as error:
                raise StudioError(
                    f"Cannot download {IMAGENET}: check the connection, or copy a Hugging Face cache "
                    "that holds it to this computer."
                ) from error
        self.load_state_dict(load_file(path), strict=False)
        return self
