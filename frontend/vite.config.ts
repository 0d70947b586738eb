import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  build: {
    outDir: "../service/accforge/api/page",
    emptyOutDir: true,
    assetsInlineLimit: 0, // The content security policy admits no data: URL.
    chunkSizeWarningLimit: 1000,
    reportCompressedSize: false,
  },
  worker: { format: "es" },
  server: {
    // The server takes the page's Origin only if the Host is the same.
    proxy: { "/v1": { target: "http://127.0.0.1:8000", changeOrigin: false } },
    fs: { allow: [".", "../examples"] },
  },
});
