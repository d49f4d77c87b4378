import type { JsonObject } from '../../json/json.js';

export interface Scene {
  readonly title: string;
  readonly payload: JsonObject;
}

/** The customer whose payment is healed. */
export const CUSTOMER_ID = 'cus_73';

/** What the vendor sends. What becomes of each payload is up to the gateway. */
export const SCENES: readonly Scene[] = [
  {
    title: 'A first payload arrives',
    payload: { id: 'pay_1', amount: 49.5, currency: 'eur', customer: { id: 'cus_71', email: 'a@example.com' } },
  },
  {
    title: 'The vendor adds a field',
    payload: {
      id: 'pay_2',
      amount: 19.9,
      currency: 'eur',
      customer: { id: 'cus_72', email: 'b@example.com' },
      live: true,
    },
  },
  {
    title: 'The vendor renames a field',
    payload: {
      id: 'pay_3',
      amount: 34.5,
      currency: 'eur',
      customer: { id: CUSTOMER_ID, email_address: 'c@example.com' },
      live: true,
    },
  },
  {
    title: 'The vendor renames the amount, and makes it text',
    payload: {
      id: 'pay_4',
      total: '72.50',
      currency: 'eur',
      customer: { id: 'cus_74', email_address: 'd@example.com' },
      live: true,
    },
  },
];
