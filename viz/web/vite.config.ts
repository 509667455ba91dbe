import { defineConfig } from "vite";

export default defineConfig({
  // The server puts its root in the place of each `./` in the page.
  base: "./",
  build: {
    emptyOutDir: true,
    reportCompressedSize: false,
    // Libraries mark modules with "use client" for server rendering, which we do not do.
    rolldownOptions: {
      onLog: (level, log, usual) => log.code !== "MODULE_LEVEL_DIRECTIVE" && usual(level, log),
    },
  },
  define: { "import.meta.env.IS_FILE": "false" },
  builder: {},
  environments: {
    client: {},
    // One script and one sheet of styles, for `ttl-trace export --format html`.
    file: {
      consumer: "client",
      define: { "import.meta.env.IS_FILE": "true" },
      build: {
        emptyOutDir: false,
        cssCodeSplit: false,
        modulePreload: false,
        chunkSizeWarningLimit: 1000,
        rolldownOptions: {
          input: "src/file/main.tsx",
          output: { codeSplitting: false, entryFileNames: "file.js", assetFileNames: "file.css" },
        },
      },
    },
  },
  css: { modules: { localsConvention: "camelCaseOnly" } },
  logLevel: "warn",
});
