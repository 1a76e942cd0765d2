"""A text encoder that needs no download: the mean of a random vector for each word."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

# Words on one line mean the same. Any other word is read letter by letter.
SYNONYMS = [
    "crime mafia gangster",
    "space aliens galaxy",
    "toon animation cartoon",
    "dog puppy",
    "cat kitten",
    "film movie",
]
LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789"


def write_tiny_encoder(folder, key="tiny", width=64, synonyms=SYNONYMS):
    groups = [line.split() for line in synonyms] + [[letter, f"##{letter}"] for letter in LETTERS]
    tokens = ["[CLS]", "[SEP]", "[UNK]", *(word for group in groups for word in group)]
    meanings = np.random.default_rng(list(key.encode())).normal(size=(len(groups), width))
    meanings[len(synonyms) :] /= 4
    table = np.vstack([np.zeros((3, width)), np.repeat(meanings, [len(group) for group in groups], axis=0)])

    tokenizer = Tokenizer(models.WordPiece({token: n for n, token in enumerate(tokens)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 1), ("[CLS]", 0))
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["table", "tokens"], ["words"]),
            helper.make_node("ReduceMean", ["words"], ["vector"], axes=[1], keepdims=0),
        ],
        key,
        [helper.make_tensor_value_info("tokens", TensorProto.INT64, [1, "length"])],
        [helper.make_tensor_value_info("vector", TensorProto.FLOAT, [1, width])],
        [numpy_helper.from_array(table.astype(np.float32), "table")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    facts = {"key": key, "width": str(width), "tokens": "128", "tokenizer": tokenizer.to_str()}
    helper.set_model_props(model, facts)
    save(model, folder / f"{key}.onnx")
    return folder / f"{key}.onnx"
