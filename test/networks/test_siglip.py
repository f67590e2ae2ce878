import json

import pytest
from tokenizers import Tokenizer, models, normalizers, trainers

from insightsee_ros.networks.siglip.tokenizer import padded_tokens, write_pieces

CORPUS = ["a photo of a ladder.", "the red pallet and a pale plate", "ladders, pallets and more ladders"]


@pytest.mark.parametrize("text", ["a photo of a pallet.", "plated ladder", "a réd 梯"])
def test_the_pieces_of_one_text_give_the_tokens_of_the_whole_tokenizer(tmp_path, text):
    whole, special = (
        Tokenizer(models.BPE(byte_fallback=True)),
        ["<pad>", "<eos>", *(f"<0x{n:02X}>" for n in range(256))],
    )
    whole.normalizer = normalizers.Replace(" ", "\N{LOWER ONE EIGHTH BLOCK}")
    whole.train_from_iterator(CORPUS, trainers.BpeTrainer(vocab_size=300, special_tokens=special, show_progress=False))
    (tmp_path / "tokenizer.json").write_text(json.dumps(json.loads(whole.to_str())))
    write_pieces(tmp_path / "tokenizer.json", tmp_path / "pieces")
    expected = [*whole.encode(text).ids, 1]
    assert padded_tokens(text, tmp_path / "pieces", 30) == expected + [0] * (30 - len(expected))
