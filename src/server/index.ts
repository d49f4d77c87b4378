// The entry point `driftgate/server`: a whole gateway inside your own process.
export { type Config, loadConfig } from './config/load.js';
export { type Server, type ServerOptions, startServer } from './server.js';
