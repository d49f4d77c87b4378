import { z } from 'zod';

// Zod would try `new Function` when a schema is made, which the page's policy forbids. So this is imported first.
z.config({ jitless: true });
