"""A third method, written as someone outside the package would: a linear autoencoder."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from studio.data.aligning import Preprocessing
from studio.data.collection import class_numbers, default_target
from studio.data.splits import SPLITS, split_by_person
from studio.loop.batches import batch_rows
from studio.loop.step import Step
from studio.models.catalogue import Description
from studio.models.network import Network, to_pixels, to_tensor
from studio.training.settings import CodeSize, Settings
from studio.training.trainer import Trainer


@dataclass(frozen=True, kw_only=True)
class ToySettings(Settings):
    z_size: CodeSize

    @staticmethod
    def describe(config):
        return Description(("z",), decodes=True, summary="A linear autoencoder.")


@dataclass(frozen=True)
class ToyConfig:
    crop: list[int]
    z_size: int


class ToyNetwork(Network):
    config_type, decodes = ToyConfig, True

    def __init__(self, config):
        super().__init__(config)
        self.code_sizes, shape = {"z": config.z_size}, (3, config.crop[2], config.crop[2])
        self.down = nn.Sequential(nn.Flatten(), nn.Linear(int(np.prod(shape)), config.z_size))
        self.up = nn.Sequential(nn.Linear(config.z_size, int(np.prod(shape))), nn.Unflatten(1, shape))

    def forward(self, images):
        return {"z": self.down(images)}

    def decode(self, codes):
        return to_pixels(self.up(codes["z"]))


class ToyStep(Step):
    def __init__(self, network, data, settings):
        self.networks = {"toy": nn.Sequential(network.down, network.up)}
        self.optimisers = {"toy": torch.optim.Adam(network.parameters())}
        self.data, self.settings = data, settings

    def learning_rate(self, optimiser, step):
        return self.settings.learning_rate

    def load(self, turn, rng):
        return {
            "images": self.data.images(
                batch_rows(len(self.data), self.settings.batch_size, turn, self.settings.seed)
            )
        }

    def step(self, step, loaded, update):
        images = to_tensor(loaded["images"], loaded["images"].device)
        update("toy", loss := (self.networks["toy"](images) - images).square().mean())
        return {"loss": loss}


class ToyTrainer(Trainer):
    def __init__(self, collection, settings, target):
        self.settings, self.preprocessing = settings, Preprocessing("face", settings.size)
        self.target = [target or default_target(collection)]

    def split(self, data, notify):
        splits = split_by_person(
            class_numbers(data.collection.table[self.target[0]]), self.settings.split_seed
        )
        self.parts = {name: data.select(np.flatnonzero(splits == name)) for name in SPLITS}

    def build(self, start, accelerator):
        self.network = self.new_network(ToyNetwork)
        return ToyStep(self.network, self.parts["train"], self.settings)
