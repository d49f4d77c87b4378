export type { Deployment, Entity, EventError, Operation } from '../capture/event.js';
export type { Counters, Diagnostic } from './diagnostics.js';
export type { JourneyContext, PropagatedContext } from './identity.js';
export type { IdentifyOptions, Journey, JourneyGroup } from './journey.js';
export type { PayloadEnvelope, SqsAttribute } from './propagation.js';
export { type ContinueOptions, createRecorder, type Recorder, type StartOptions } from './recorder.js';
export type { RecorderOptions } from './settings.js';
export type { RecordOptions, Steps } from './steps.js';
export type { WrapOptions, Wrapper } from './wrap.js';
