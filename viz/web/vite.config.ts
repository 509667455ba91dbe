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
  css: { modules: { localsConvention: "camelCaseOnly" } },
  logLevel: "warn",
});
