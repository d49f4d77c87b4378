import type { VNode } from 'preact';
import { Heading } from '../ui/layout.js';
import { AuditTrail } from './event-list.js';

export function ActivityPage(): VNode {
  return (
    <>
      <Heading title="Activity">The audit trail: what the gateway noticed, and what people did.</Heading>
      <AuditTrail />
    </>
  );
}
