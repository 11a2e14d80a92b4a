import torch

from opforge.importing.spelling import spell


def test_every_schema_can_be_spelt_again(corpus):
    texts = [line for path in corpus.glob("schemas/*.txt") for line in path.read_text().splitlines()]
    assert texts
    assert [text for text in texts if spell(torch._C.parse_schema(text)) is None] == []
