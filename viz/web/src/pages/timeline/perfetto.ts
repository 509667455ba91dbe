/** Hands a trace to the Perfetto UI in another tab. The trace never leaves the browser. */

import { request } from "../../api/client";

const PERFETTO = "https://ui.perfetto.dev";
const PATIENCE_MS = 30_000;

/** The UI drops messages until it has loaded, and then answers PING with PONG. */
function whenReady(ui: Window): Promise<void> {
  return new Promise((resolve, reject) => {
    const [started, listening] = [Date.now(), new AbortController()];
    const stop = () => {
      clearInterval(timer);
      listening.abort();
    };
    const timer = setInterval(() => {
      if (!ui.closed && Date.now() - started < PATIENCE_MS) return ui.postMessage("PING", PERFETTO);
      stop();
      reject(new Error("The Perfetto UI did not answer. Download the trace and open it there."));
    }, 100);
    const onMessage = ({ source, data }: MessageEvent) => {
      if (source !== ui || data !== "PONG") return;
      stop();
      resolve();
    };
    addEventListener("message", onMessage, { signal: listening.signal });
  });
}

/** Call it during a click, or the browser blocks the new tab. */
export async function openInPerfetto(address: string, title: string): Promise<void> {
  const ui = window.open(PERFETTO);
  if (!ui) throw new Error("The browser blocked the new tab. Allow pop-ups for this page.");
  const trace = request(address).then((response) => response.arrayBuffer());
  const [buffer] = await Promise.all([trace, whenReady(ui)]);
  ui.postMessage({ perfetto: { buffer, title } }, PERFETTO, [buffer]);
}
