import { useEffect, useState } from "react";
import type { ReactNode } from "react";

import { keepToken, token } from "../api/token";
import { Empty } from "../ui/states";

/** Stands in for every page while the server refuses this browser. */
export function NoToken(): ReactNode {
  const [text, setText] = useState("");
  useEffect(() => {
    // The printed URL of a restarted server may be opened in another tab.
    const refused = token();
    const follow = () => token() !== refused && location.reload();
    addEventListener("storage", follow);
    return () => removeEventListener("storage", follow);
  }, []);
  return (
    <Empty>
      <h1>This viewer needs its token</h1>
      <p role="alert">
        {token() && "The token in this browser is not this server's. Each start makes a new one. "}
        Open the URL that <code>ttl-trace serve</code> or <code>ttlc --serve</code> printed, or
        paste it here. If someone sent you this link, ask them for that URL.
      </p>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          keepToken(text);
          location.reload();
        }}
      >
        <input
          aria-label="The printed URL, or its token"
          placeholder="http://localhost:…/?token=…"
          title="The printed URL, or the 32 digits and letters of its token"
          pattern=".*[0-9a-f]{32}.*"
          required
          size={48}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />{" "}
        <button>Open</button>
      </form>
    </Empty>
  );
}
