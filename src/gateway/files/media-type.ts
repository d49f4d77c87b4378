export { tableMediaType } from '../../rows/table.js';
