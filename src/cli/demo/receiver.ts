import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { isAmong } from '../../gateway/providers/checks.js';
import { standardKey, standardSignature } from '../../gateway/providers/standard-webhooks.js';
import { createRecorder, type Recorder } from '../../recorder/index.js';
import { newSigningSecret } from '../shared/templates.js';

interface Payment {
  readonly id: string;
  readonly amount: number;
  readonly customer: { readonly id: string };
}

/** The demo's own service. It checks each signature, books each payment once, and adds that step to its journey. */
export class DemoReceiver {
  readonly secret = newSigningSecret();
  onDelivery: ((body: string) => void) | undefined;
  readonly #ledger = new Map<string, object>();
  #recorder: Recorder | undefined;

  readonly #server = createServer((request, response) => {
    text(request)
      .then((body) => this.#take(request.url, request.headers, body))
      .then(
        (status) => response.writeHead(status).end(),
        () => response.destroy(),
      );
  });

  /** Gives its address. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Gives what stops the recording. */
  recordTo(endpoint: string, apiKey: string): () => Promise<unknown> {
    const recorder = createRecorder({
      endpoint,
      apiKey,
      serviceName: 'billing',
      environment: 'production',
      flushIntervalMs: 50,
    });
    this.#recorder = recorder;
    return () => recorder.shutdown();
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  #take(url: string | undefined, headers: IncomingHttpHeaders, body: string): number {
    const id = String(headers['webhook-id']);
    const expected = standardSignature(standardKey(this.secret), id, String(headers['webhook-timestamp']), body);
    if (!isAmong(expected, String(headers['webhook-signature']).split(' '))) return 401;
    if (url === '/payments' && !this.#ledger.has(id)) this.#book(id, JSON.parse(body), headers);
    return 204;
  }

  #book(deliveryId: string, payment: Payment, headers: IncomingHttpHeaders): void {
    const context = this.#recorder?.extractHttpContext(headers);
    const journey = this.#recorder?.continueJourney({ context, entity: { type: 'payment', id: payment.id } });
    journey?.persist('book payment', payment, () => {
      const entry = { account: payment.customer.id, payment: payment.id, credit: payment.amount };
      this.#ledger.set(deliveryId, entry);
      return entry;
    });
    this.onDelivery?.(JSON.stringify(payment));
  }
}
