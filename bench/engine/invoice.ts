import { z } from 'zod';
import { readInput, type Subject } from './subject.js';

const schema = z.object({
  type: z.string(),
  data: z.object({
    object: z.object({
      id: z.string(),
      amount_paid: z.int().min(0),
      currency: z.string().length(3),
      status: z.enum(['draft', 'open', 'paid', 'void', 'uncollectible']),
      customer: z.string(),
      customer_email: z.string().nullish(),
      lines: z.object({
        data: z.array(z.object({ description: z.string().nullish(), amount: z.int(), quantity: z.int().nullish() })),
      }),
    }),
  }),
});

export const invoice: Subject<z.output<typeof schema>> = {
  name: 'invoice',
  payload: readInput('invoice.json'),
  schema,
  copy: ({ type, data: { object } }) => ({
    event: type,
    invoice: { id: object.id, amount: object.amount_paid, currency: object.currency, status: object.status },
    customer: { id: object.customer, email: object.customer_email ?? undefined },
    lines: object.lines.data.map((line) => ({
      description: line.description ?? undefined,
      amount: line.amount,
      quantity: line.quantity ?? undefined,
    })),
  }),
  expression: `{
    "event": type,
    "invoice": data.object.{ "id": id, "amount": amount_paid, "currency": currency, "status": status },
    "customer": data.object.{ "id": customer, "email": customer_email },
    "lines": [data.object.lines.data.{ "description": description, "amount": amount, "quantity": quantity }]
  }`,
};
