/** The HTTP headers that carry a journey to the next service. */
export const JOURNEY_ID_HEADER = 'x-wayscribe-journey-id';
export const ENTITY_TYPE_HEADER = 'x-wayscribe-entity-type';
export const ENTITY_ID_HEADER = 'x-wayscribe-entity-id';

/** Whether a value may travel in a carrier. A receiver ignores any other. */
export function isPropagatable(value: unknown): value is string {
  return typeof value === 'string' && /^[\w.:@=+-]{1,256}$/.test(value);
}
