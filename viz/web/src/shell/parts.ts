import type { PartKind } from "../api/generated/catalog";

/** What each kind of file is called, and how to get one. */
export const PARTS: Record<PartKind, { name: string; recipe: string }> = {
  memory: {
    name: "memory report",
    recipe:
      'Run `ttlc --report PROGRAM.py`. On a card, run the model inside `with ttnn.graph.full_graph_capture("capture.json"):`, and then `ttl-trace serve --path capture.json`.',
  },
  ops: {
    name: "ops CSV",
    recipe: "Run `ttlc --report PROGRAM.py`, or on a card `python -m tracy -r MODEL.py`.",
  },
  logs: {
    name: "device log",
    recipe: "Run `ttlc --auto-profile PROGRAM.py`, or on a card set `TT_METAL_DEVICE_PROFILER=1`.",
  },
  noc: {
    name: "NoC trace",
    recipe:
      "Run `ttlc --perf-dump PROGRAM.py`, or on a card set `TT_METAL_DEVICE_PROFILER_NOC_EVENTS=1`.",
  },
  cluster: {
    name: "cluster descriptor",
    recipe: "TT-NN on a card writes `cluster_descriptor.yaml` beside its memory report.",
  },
  tuning: { name: "tuner's result", recipe: "Run `ttlc tune PROGRAM.py --set NAME=V1,V2`." },
};
