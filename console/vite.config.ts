import { defineConfig } from 'vite';

export default defineConfig({
  build: {
    outDir: '../dist/console',
    emptyOutDir: true,
    // The Content-Security-Policy allows no `data:` URL.
    assetsInlineLimit: 0,
  },
});
