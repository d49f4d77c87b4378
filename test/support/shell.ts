import { exec, spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { cleanEnv } from './cli.js';
import { until } from './receiver.js';

/** Runs a command line as a person would paste it. */
export function shell(line, { cwd, env } = {}) {
  return new Promise((resolve) => {
    exec(line, { cwd, env: cleanEnv(env), shell: 'bash', maxBuffer: 2 ** 28 }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}

/** Starts a program that keeps running. It ends with the test, together with all that it has started. */
export function startProgram(file, args, { cwd, env } = {}) {
  const child = spawn(file, args, { cwd, env: cleanEnv(env), detached: true });
  const closed = once(child, 'close');
  let running = true;
  const program = {
    output: '',
    /** Waits until its output holds this text or pattern. */
    printed: (wanted, timeout) =>
      until(() => {
        if (wanted.test?.(program.output) ?? program.output.includes(wanted)) return true;
        if (!running) throw new Error(`It ended before it printed ${wanted}:\n${program.output}`);
        return false;
      }, timeout),
    /** Interrupts it as Ctrl-C does, and gives its exit code. */
    async stop() {
      if (running) process.kill(-child.pid, 'SIGINT');
      return (await closed)[0];
    },
  };
  child.on('close', () => {
    running = false;
  });
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => {
      program.output += chunk;
    });
  }
  onTestFinished(() => program.stop());
  return program;
}
