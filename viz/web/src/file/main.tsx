/** The entry of a page that was written to a file. */

import "../styles/tokens.css";
import "../styles/base.css";

import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";

import { queryClient } from "../api/client";
import { setParams } from "../state/address";
import { Problem } from "../ui/states";
import { readIndex } from "./answers";
import { FileApp } from "./FileApp";

const element = document.getElementById("root");
const root = element && createRoot(element);

readIndex().then(
  (heading) => {
    document.title = `${heading.page} · ${heading.report} · ttl-trace`;
    if (!location.search) setParams(heading.start);
    root?.render(
      <QueryClientProvider client={queryClient}>
        <FileApp heading={heading} />
      </QueryClientProvider>,
    );
  },
  () => root?.render(<Problem error={new Error("This file is damaged; ask for it again")} />),
);
