"""Runs an embedded hybrid engine, zvec or lancedb, for `pincite-eval bench`.

engines.py ENGINE fill TEXTS VECTORS    indexes a JSON list of texts, with a file of their 32-bit vectors
engines.py ENGINE serve                 answers calls of `hybrid` and `nearest` on stdio, framed as in MCP

ENGINE_PATH says where the index is. A hybrid search is timed here, so its time has no transport in it.
"""

# Its libraries are installed only where the benchmark runs.
# mypy: disable-error-code="import-not-found"

import json
import os
import sys
import time
from typing import Any, Protocol

import numpy

# As in pincite's own graph.
LINKS = 32
BUILDING_BEAM = 100
BATCH = 1000

Array = Any


class Engine(Protocol):
    @staticmethod
    def fill(path: str, texts: list[str], vectors: Array) -> None: ...

    def __init__(self, path: str) -> None: ...

    def hybrid(self, text: str, vector: Array, beam: int, limit: int) -> int:
        """Fetches the best texts by both indexes, and says how many there were."""

    def nearest(self, vector: Array, beam: int, limit: int) -> list[int]:
        """The positions of the texts with the nearest vectors."""


class Zvec:
    @staticmethod
    def fill(path: str, texts: list[str], vectors: Array) -> None:
        import zvec

        words = zvec.FtsIndexParam(filters=["lowercase", "stemmer"])
        graph = zvec.HnswIndexParam(
            metric_type=zvec.MetricType.IP, m=LINKS, ef_construction=BUILDING_BEAM, quantize_type=zvec.QuantizeType.INT8
        )
        schema = zvec.CollectionSchema(
            "bench",
            [zvec.FieldSchema("text", zvec.DataType.STRING, index_param=words)],
            [zvec.VectorSchema("vector", zvec.DataType.VECTOR_FP32, vectors.shape[1], index_param=graph)],
        )
        collection = zvec.create_and_open(path, schema)
        for start in range(0, len(texts), BATCH):
            batch = enumerate(texts[start : start + BATCH], start)
            collection.insert(
                [zvec.Doc(id=str(at), vectors={"vector": vectors[at]}, fields={"text": text}) for at, text in batch]
            )
        collection.optimize()
        collection.close()

    def __init__(self, path: str) -> None:
        import zvec

        self.zvec = zvec
        self.collection = zvec.open(path)

    def by_vector(self, vector: Array, beam: int) -> Any:
        return self.zvec.Query("vector", vector=vector, param=self.zvec.HnswQueryParam(ef=beam))

    def hybrid(self, text: str, vector: Array, beam: int, limit: int) -> int:
        both = [self.by_vector(vector, beam), self.zvec.Query("text", fts=self.zvec.Fts(match_string=text))]
        return len(self.collection.query(both, topk=limit, output_fields=["text"], reranker=self.zvec.RrfReRanker()))

    def nearest(self, vector: Array, beam: int, limit: int) -> list[int]:
        return [
            int(hit.id) for hit in self.collection.query(self.by_vector(vector, beam), topk=limit, output_fields=[])
        ]


class LanceDb:
    @staticmethod
    def fill(path: str, texts: list[str], vectors: Array) -> None:
        import lancedb
        import pyarrow

        column = pyarrow.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        rows = pyarrow.table({"id": range(len(texts)), "text": texts, "vector": column})
        table = lancedb.connect(path).create_table("bench", rows)
        table.create_fts_index("text")
        # Between unit vectors it ranks as the cosine does.
        table.create_index(
            metric="l2", index_type="IVF_HNSW_SQ", num_partitions=1, m=LINKS, ef_construction=BUILDING_BEAM
        )

    def __init__(self, path: str) -> None:
        import lancedb

        self.table = lancedb.connect(path).open_table("bench")

    def hybrid(self, text: str, vector: Array, beam: int, limit: int) -> int:
        search = self.table.search(query_type="hybrid").vector(vector).text(text)
        return len(search.ef(beam).limit(limit).select(["text"]).to_arrow())

    def nearest(self, vector: Array, beam: int, limit: int) -> list[int]:
        found = self.table.search(vector).ef(beam).limit(limit).select(["id", "_distance"]).to_arrow()
        return list(found["id"].to_pylist())


ENGINES: dict[str, type[Engine]] = {"zvec": Zvec, "lancedb": LanceDb}


def call(engine: Engine, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    arguments["vector"] = numpy.array(arguments["vector"], numpy.float32)
    if name == "nearest":
        return {"positions": engine.nearest(**arguments)}
    started = time.perf_counter()
    hits = engine.hybrid(**arguments)
    return {"seconds": time.perf_counter() - started, "hits": hits}


def serve(engine: Engine) -> None:
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            result = call(engine, **request["params"]) if request["method"] == "tools/call" else {}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)


if __name__ == "__main__":
    index = os.path.join(os.environ["ENGINE_PATH"], "index")
    match sys.argv[1:]:
        case [name, "fill", texts_file, vectors_file]:
            with open(texts_file, encoding="utf-8") as file:
                all_texts = json.load(file)
            ENGINES[name].fill(index, all_texts, numpy.fromfile(vectors_file, "<f4").reshape(len(all_texts), -1))
        case [name, "serve"]:
            serve(ENGINES[name](index))
        case _:
            sys.exit(__doc__)
