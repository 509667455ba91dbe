"""Runs one of TT-Lang's three log readers: `tt_lang_readers.py SRC_FOLDER READER LOGS`.

They need only the standard library, so they are imported from their folder, without `ttl`.
"""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0], reader, logs = sys.argv[1], sys.argv[2], Path(sys.argv[3])
    log = logs / "profile_log_device.csv"
    if reader == "signposts":
        import signpost_profile

        print(signpost_profile.run(logs))
    elif reader == "summary":
        import perf_summary

        print(perf_summary.run(logs, output_json=True))
    else:
        import perf_trace_server

        print(json.dumps({"traceEvents": perf_trace_server.csv_to_trace_events(log)}))
