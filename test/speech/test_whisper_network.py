import numpy as np
import pytest
import torch
from transformers import WhisperConfig, WhisperFeatureExtractor, WhisperForConditionalGeneration

from vil3drel.networks.whisper import DecoderStep, Encoder
from vil3drel.speech.spectrogram import log_mel


@pytest.mark.parametrize("bands", [80, 128])
def test_features_equal_those_of_transformers(bands):
    samples = np.pad(np.random.default_rng(0).normal(0, 0.1, 8000), (0, 1600)).astype(np.float32)
    expected = WhisperFeatureExtractor(bands)(samples, sampling_rate=16000).input_features[0]
    assert log_mel(samples, bands) == pytest.approx(expected[:, :60], abs=1e-3)


@torch.no_grad()
def test_with_every_position_kept_the_logits_equal_those_of_transformers():
    torch.manual_seed(0)
    sizes = {f"{part}_{key}": 2 for part in ("encoder", "decoder") for key in ("layers", "attention_heads")}
    model = WhisperForConditionalGeneration(
        WhisperConfig(d_model=16, max_source_positions=20, init_std=0.3, **sizes)
    ).eval()
    mel, tokens, every = torch.randn(1, 80, 40), torch.tensor([5, 9, 2, 7]), torch.arange(20)
    expected = model(mel, decoder_input_ids=tokens[None]).logits[0]

    keys, values = Encoder(model)(mel, every, every, torch.zeros(20))
    step, heard = DecoderStep(model), (torch.zeros(20), keys, values)
    causal = torch.full((3, 3), -torch.inf).triu(1)
    first, *cache = step(tokens[:3], every[:3], causal, *heard, keys[..., :0], values[:, :, :0])
    second, *_ = step(tokens[3:], every[3:4], torch.zeros(1, 4), *heard, *cache)
    torch.testing.assert_close(torch.cat([first, second]), expected[2:], atol=1e-4, rtol=1e-4)
