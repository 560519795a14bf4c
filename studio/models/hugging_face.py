"""`hf:NAME`: an image model of Hugging Face's transformers, with a code for each chosen layer."""

import json
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from studio.data.aligned_set import Squares
from studio.data.aligning import MAX_SIZE, AlignedImage, Preprocessing
from studio.data.collection import Collection, Framing
from studio.data.disk_cache import key_of
from studio.data.prepared import read_manifest
from studio.devices import choose_device
from studio.errors import StudioError
from studio.faces.face import Face, FaceSource
from studio.faces.photo import load_photo
from studio.faces.shape import LANDMARK_COUNT
from studio.models.custom import described
from studio.models.encoder import Codes, Encoder, code_tables
from studio.tensor_file import checksum

OUTPUT = "output"  # the code that is the model's own pooled output
_DEFAULT_LAYERS = 4
_OPTION = re.compile(rf"(.+):(faces|(?:(?:\d+|{OUTPUT}),? ?)+)", re.IGNORECASE)


@dataclass(frozen=True)
class ProcessorInput(Preprocessing):
    """A whole image, scaled and cut by a model's own image processor."""

    settings: str  # the processor's, which tell these squares from others in the cache
    processor: Any = field(repr=False, compare=False)

    def __post_init__(self) -> None:
        """The processor decides the size, so any is allowed."""

    def __call__(self, source: FaceSource, framing: Framing | None = None) -> AlignedImage:
        image = source.image if isinstance(source, Face) else load_photo(source)
        return AlignedImage(_square(self.processor, image), np.full((LANDMARK_COUNT, 2), np.nan), image)


class HuggingFaceModel(Encoder):
    """A layer's code is the mean of its tokens or of its feature map. The deepest code comes first."""

    foreign, preprocessing = True, Preprocessing("resize", 224)

    def __init__(self, source: str, device: str | torch.device | None = None) -> None:
        name, options = source[len("hf:") :].strip(), list[str]()
        while match := _OPTION.fullmatch(name):
            name, options = match[1], [*match[2].lower().replace(",", " ").split(), *options]
        folder = Path(name).expanduser()
        name = str(folder.resolve()) if name and folder.is_dir() else name
        layers, faces = [each for each in options if each != "faces"], "faces" in options
        suffix = f":{','.join(layers)}" * bool(layers) + ":faces" * faces
        self.name, self.source = Path(name).name + ":faces" * faces, f"hf:{name}{suffix}"
        self.device = choose_device(device)
        self.batch_size = 16 if self.device.type == "cpu" else 64
        processor, network, has_pooler = _load(name)
        self.network = network.to(self.device).eval().requires_grad_(False)
        try:
            sample = _square(processor, np.random.default_rng(0).integers(256, size=(48, 64, 3), dtype="u1"))
            self.gain, self.offset = _scaling(processor, len(sample), self.device)
            every = self._layers(sample[None])
        except Exception as error:
            raise StudioError(
                f"hf:{name} does not take square images of one size and give its hidden states: it raised "
                f"{described(error)}. Wrap it in a class of your own, and name that as FILE.py:NAME."
            ) from error
        chosen = _chosen(every, layers, has_pooler, name)
        self.code_sizes = {code: every[code].shape[1] for code in chosen}
        settings = json.dumps(processor.to_dict(), sort_keys=True, default=str)
        self.whole = ProcessorInput("resize", len(sample), settings, processor)
        self.preprocessing = Preprocessing("face", min(len(sample), MAX_SIZE)) if faces else self.whole
        config = {k: v for k, v in network.config.to_dict().items() if "version" not in k and k[0] != "_"}
        self._checksum = key_of(checksum(network.state_dict()), settings, config, chosen)

    @property
    def for_other_images(self) -> str:
        return f"For images that are not faces, leave :faces out of {self.source}."

    def preprocessing_for(self, collection: Collection) -> Preprocessing:
        """A prepared folder has no whole images, so its squares go through the processor instead."""
        if folder := collection.origin.prepared:
            return Preprocessing(collection.origin.align, read_manifest(folder)["size"])
        return self.preprocessing

    @torch.no_grad()
    def encode_batch(self, squares: Squares) -> Codes:
        images = squares.images
        if images.shape[1] != self.whole.size:
            images = np.stack([self.whole(image).square for image in images])
        layers = self._layers(images)
        return code_tables({name: layers[name] for name in self.code_sizes}, len(images), self.name)

    def checksum(self) -> str:
        return self._checksum

    def _layers(self, squares: np.ndarray) -> dict[str, torch.Tensor]:
        pixels = torch.tensor(np.ascontiguousarray(squares), device=self.device).permute(0, 3, 1, 2)
        result = self.network(pixel_values=pixels * self.gain + self.offset, output_hidden_states=True)
        layers = {
            f"layer{number}": state.mean(dim=(2, 3) if state.ndim == 4 else 1)
            for number, state in enumerate(result.hidden_states)
        }
        pooled = getattr(result, "pooler_output", None)
        return layers | ({} if pooled is None else {OUTPUT: pooled.flatten(1)})


def _chosen(every: dict[str, torch.Tensor], asked: list[str], has_pooler: bool, name: str) -> list[str]:
    """By default, layers at even depths, and the pooled output unless it repeats the last of them."""
    depth, known = len(every) - 1 - (OUTPUT in every), [n for n in every if has_pooler or n != OUTPUT]
    if asked:
        wanted = {each if each == OUTPUT else f"layer{int(each)}" for each in asked}
        if unknown := wanted - set(known):
            choices = f"0 to {depth}" + f", or {OUTPUT}" * (OUTPUT in known)
            raise StudioError(f"hf:{name} has no {min(unknown)}: choose {choices}.")
    else:
        wanted = {f"layer{-(-depth * part // _DEFAULT_LAYERS)}" for part in range(1, _DEFAULT_LAYERS + 1)}
        last, pooled = every[f"layer{depth}"], every.get(OUTPUT)
        if pooled is not None and not (
            last.shape == pooled.shape and torch.allclose(last, pooled, 1e-3, 1e-5)
        ):
            wanted.add(OUTPUT)
    return [code for code in known[::-1] if code in wanted]


def _square(processor: Any, image: np.ndarray) -> np.ndarray:
    done = processor(Image.fromarray(image), do_rescale=False, do_normalize=False, return_tensors="np")
    pixels = np.moveaxis(np.asarray(done["pixel_values"])[0], 0, 2)
    if pixels.shape != (len(pixels), len(pixels), 3):
        raise ValueError(f"its processor gives {pixels.shape}")
    return np.ascontiguousarray(pixels.round().clip(0, 255), np.uint8)


def _scaling(processor: Any, size: int, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """The gain and the offset of each channel, read from what the processor makes of black and of white."""
    plain = [Image.new("RGB", (size, size), colour) for colour in ("black", "white")]
    black, white = processor(plain, return_tensors="pt")["pixel_values"][:, :, size // 2, size // 2].to(
        device
    )
    return ((white - black) / 255)[:, None, None], black[:, None, None]


def _load(name: str) -> tuple[Any, Any, bool]:
    """The processor, the network, and whether its pooler was trained. Only a missing model is fetched."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        import transformers  # late: it is an extra
    except ImportError as error:
        raise StudioError(f'hf:{name} needs transformers: pip install "disentangle-studio[hf]".') from error
    if name.startswith("timm/"):
        raise StudioError(f"{name} is a model of timm: wrap it in a class, and name that as FILE.py:NAME.")

    def read(offline: bool) -> tuple[Any, Any, dict[str, Any]]:
        options: dict[str, Any] = {"local_files_only": offline, "trust_remote_code": False}
        with _quiet(transformers.logging, bars=not offline):
            processor = transformers.AutoImageProcessor.from_pretrained(name, **options)
            network, report = transformers.AutoModel.from_pretrained(
                name, dtype=torch.float32, output_loading_info=True, **options
            )
        return processor, network, report

    try:
        try:
            processor, network, report = read(offline=True)
        except OSError:
            if Path(name).is_dir() or not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name):
                raise
            logging.getLogger("studio").warning(f"Downloading {name} from Hugging Face, into its cache.")
            processor, network, report = read(offline=False)
    except Exception as error:
        raise StudioError(
            f"hf:{name} cannot be opened, as transformers raised {described(error)}: check the name and "
            "the network, or give a folder that holds an image model and its processor."
        ) from error
    if untrained := sorted(key for key in report["missing_keys"] if not re.search("pooler|mask_token", key)):
        raise StudioError(
            f"hf:{name} lacks weights such as {untrained[0]}, which would be random: save it whole."
        )
    network = getattr(network, "vision_model", network)  # CLIP and its like also hold a text model.
    if hasattr(network.config, "mask_ratio"):  # A masked autoencoder would hide random patches.
        network.config.mask_ratio = 0.0
    return processor, network, not any("pooler" in key for key in report["missing_keys"])


@contextmanager
def _quiet(log: Any, bars: bool) -> Iterator[None]:
    """transformers would report each unused weight of a classifier's head."""
    level, hide = log.get_verbosity(), log.is_progress_bar_enabled() and not bars
    log.set_verbosity_error()
    if hide:
        log.disable_progress_bar()
    try:
        yield
    finally:
        log.set_verbosity(level)
        if hide:
            log.enable_progress_bar()
