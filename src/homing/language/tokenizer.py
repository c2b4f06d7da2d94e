"""Text to word pieces, with either generation of `tokenizers`: `transformers` still needs the older one."""

from pathlib import Path
from typing import Any, Self

import tokenizers

_IS_COMPILED = hasattr(tokenizers, "CompiledTokenizer")


class Tokenizer:
    def __init__(self, editable: Any, ends: list[int] | None = None) -> None:
        """`ends` are the pieces that open and close a text, where the tokenizer does not say."""
        if _IS_COMPILED:
            editable.padding = editable.truncation = None
        else:
            editable.no_padding()
            editable.no_truncation()
        self._tokenizer = editable.compile() if _IS_COMPILED else editable
        self.size: int = self._tokenizer.get_vocab_size()
        self.ends: list[int] = ends or self._tokenizer.encode("").ids

    @classmethod
    def from_file(cls, path: Path) -> Self:
        return cls(tokenizers.Tokenizer.from_file(str(path)))

    @classmethod
    def of_bert(cls, vocabulary: list[str]) -> Self:
        """That of an uncased BERT with these pieces. Raises KeyError if a special one is missing."""
        ids = {piece: number for number, piece in enumerate(vocabulary)}
        *ends, _ = (ids[piece] for piece in ("[CLS]", "[SEP]", "[UNK]"))
        editable = tokenizers.Tokenizer(tokenizers.models.WordPiece(ids, unk_token="[UNK]"))
        editable.normalizer = tokenizers.normalizers.BertNormalizer()
        editable.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
        return cls(editable, ends)

    def ids(self, text: str, *, with_ends: bool = True) -> list[int]:
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids
        return [self.ends[0], *ids, self.ends[1]] if with_ends else ids

    def piece(self, piece_id: int) -> str:
        return self._tokenizer.id_to_token(piece_id)

    def has(self, piece: str) -> bool:
        return self._tokenizer.token_to_id(piece) is not None
