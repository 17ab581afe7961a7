#!/usr/bin/env bash
# Unpacks a release archive in an empty home folder, with no program on PATH, then ingests a folder and searches it.
set -euo pipefail
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
tar -xzf "$1" -C "$home" --strip-components 1
test -s "$home/licenses/onnxruntime/LICENSE"
cd "$home"
unset XDG_CACHE_HOME XDG_DATA_HOME ORT_DYLIB_PATH QDRANT_URL "${!PINCITE_@}"

HOME=$home PATH=/nowhere ./pincite-ingest seeds/exercise-science/recovery
answer=$(HOME=$home PATH=/nowhere ./pincite search --json "How long should a nap be?")
grep -q '"source":"recovery/sleep.md"' <<<"$answer"
if grep -q '"degraded"' <<<"$answer"; then
  echo "error: the archive's ONNX Runtime did not load: $answer" >&2
  exit 1
fi
echo "The archive ingests and searches by itself."
