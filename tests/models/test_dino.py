import pytest
import torch
from safetensors.torch import load_file

from studio.models.dino import Dino


@pytest.mark.parametrize("size", [(56, 56), (42, 98)])
def test_it_gives_the_features_of_transformers_own_dinov2(size, tmp_path):
    import transformers

    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        shape = {"hidden_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
        theirs = transformers.Dinov2Model(transformers.Dinov2Config(image_size=56, patch_size=14, **shape))
        for (
            each
        ) in theirs.eval().parameters():  # Biases and scales start at 0 and 1, which would hide a slip.
            each += torch.randn_like(each) * (0.3 if each.ndim == 1 else 0.05)
        theirs.save_pretrained(tmp_path)
        images = torch.rand(2, 3, *size)
        mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
        wanted = theirs((images - mean) / deviation, output_hidden_states=True).hidden_states[1:]
        found = Dino(128, 2, 4).take(load_file(tmp_path / "model.safetensors"))(2 * images - 1)
    for ours, tokens in zip(found, wanted, strict=True):
        assert ours.shape == (2, 128, size[0] // 14, size[1] // 14)
        assert (ours.flatten(2).mT - tokens[:, 1:]).norm() < 0.02 * tokens.norm()
