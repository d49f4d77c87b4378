const text = { type: 'string' };

/** The worked example of SHIPRTCL 0.1 (Srishesh Archik, CC BY 4.0). */
export const APPENDIX_A = {
  contract: {
    id: 'payments.v1',
    schema: {
      type: 'object',
      required: ['event', 'customer', 'amount'],
      additionalProperties: false,
      properties: {
        event: text,
        amount: { type: 'number' },
        customer: { type: 'object', required: ['email', 'id'], properties: { email: text, id: text } },
        items: {
          type: 'array',
          items: { type: 'object', required: ['sku'], properties: { sku: text, quantity: { type: 'integer' } } },
        },
      },
    },
  },
  payload: {
    event_type: 'payment_success',
    buyer: { email_addr: 'a@b.co', id: 9812 },
    subtotal: 49.5,
    line_items: [{ sku: 's1', qty: 2 }],
  },
  fields: [
    { to: '/amount', from: '/subtotal' },
    { to: '/customer/email', from: '/buyer/email_addr' },
    { to: '/customer/id', from: '/buyer/id', cast: 'string' },
    { to: '/event', from: '/event_type' },
    {
      to: '/items',
      from: '/line_items',
      each: [
        { to: '/quantity', from: '/qty', cast: 'integer' },
        { to: '/sku', from: '/sku' },
      ],
    },
  ],
  output: {
    amount: 49.5,
    customer: { email: 'a@b.co', id: '9812' },
    event: 'payment_success',
    items: [{ quantity: 2, sku: 's1' }],
  },
};
