"""Runs mcp-server-qdrant in its local mode for `pincite-eval bench`.

peer.py fill FILE      stores each line's `text` with a random vector
peer.py serve          is the server itself, on stdio

The server's own variables, QDRANT_LOCAL_PATH and COLLECTION_NAME, say where the points are.
"""

# Its libraries are installed only where the benchmark runs.
# mypy: disable-error-code="import-not-found"

import json
import os
import sys

# The same weights as the server's default model, from the repository that pincite's own model is in.
MODEL = "Xenova/all-MiniLM-L6-v2"
VECTOR_NAME = "fast-all-minilm-l6-v2"
DIMENSION = 384
BATCH = 1000


def fill(path: str) -> None:
    import numpy
    from qdrant_client import QdrantClient, models

    client = QdrantClient(path=os.environ["QDRANT_LOCAL_PATH"])
    collection = os.environ["COLLECTION_NAME"]
    size = models.VectorParams(size=DIMENSION, distance=models.Distance.COSINE)
    client.create_collection(collection, vectors_config={VECTOR_NAME: size})
    random = numpy.random.default_rng(0)
    with open(path, encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    for start in range(0, len(texts), BATCH):
        points = [
            models.PointStruct(
                id=number,
                vector={VECTOR_NAME: random.standard_normal(DIMENSION).tolist()},
                payload={"document": text, "metadata": None},
            )
            for number, text in enumerate(texts[start : start + BATCH], start)
        ]
        client.upsert(collection, points)
    client.close()


def serve() -> None:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    TextEmbedding.add_custom_model(
        MODEL, pooling=PoolingType.MEAN, normalization=True, sources=ModelSource(hf=MODEL), dim=DIMENSION
    )
    os.environ["EMBEDDING_MODEL"] = MODEL
    from mcp_server_qdrant.server import mcp

    mcp.run(transport="stdio")


if __name__ == "__main__":
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    match sys.argv[1:]:
        case ["fill", file]:
            fill(file)
        case ["serve"]:
            serve()
        case _:
            sys.exit(__doc__)
