import type { VNode } from 'preact';
import { toSafeCsv } from '../src/formats/table/safe-csv.js';
import {
  counted,
  groupByColumn,
  listLines,
  PROBLEM_CSV_HEADER,
  type ProblemGroup,
  problemCells,
  type Report,
  summarize,
} from '../src/imports/report.js';

const MAX_FINDINGS_SHOWN = 100;
const MAX_LINES_SHOWN = 12;

export function Results({ name, report }: { name: string; report: Report }): VNode {
  const { ok, problems, warnings } = report;
  return (
    <section class="results">
      <Verdict isGood={ok} title={`${name} ${ok ? 'is ready to send' : 'needs changes'}`} text={summarize(report)}>
        {ok ? undefined : (
          <button type="button" onClick={() => download(name, report)}>
            Download the problems
          </button>
        )}
      </Verdict>
      {!ok && (
        <table id="problems">
          <thead>
            <tr>
              <th>Column</th>
              <th>Lines</th>
              <th>What is wrong, and what to do</th>
            </tr>
          </thead>
          {groupByColumn(problems).map((group) => (
            <Group key={group.column} {...group} />
          ))}
        </table>
      )}
      {warnings.length > 0 && (
        <ul class="notes">
          {warnings.map(({ column, message }) => (
            <li key={column}>
              {column !== null && <strong>Column “{column}”: </strong>}
              {message}
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}

function Group({ column, count, findings }: ProblemGroup): VNode {
  const shown = findings.slice(0, MAX_FINDINGS_SHOWN);
  if (findings.length > shown.length) shown.push({ lines: [], message: 'Download the problems to see the rest.' });
  return (
    <tbody>
      {shown.map(({ lines, message }, index) => (
        <tr key={message}>
          {index === 0 && (
            <th scope="rowgroup" rowSpan={shown.length}>
              {column ?? 'File and whole rows'}
              <small>{counted(count, 'problem')}</small>
            </th>
          )}
          <td class="lines">{listLines(lines, MAX_LINES_SHOWN)}</td>
          <td>{message}</td>
        </tr>
      ))}
    </tbody>
  );
}

interface VerdictProps {
  readonly isGood: boolean;
  readonly title: string;
  readonly text: string;
  readonly children?: VNode;
}

export function Verdict({ isGood, title, text, children }: VerdictProps): VNode {
  return (
    <div class={`verdict ${isGood ? 'good' : 'bad'}`} role="status">
      <svg viewBox="0 0 24 24" aria-hidden="true">
        <circle cx="12" cy="12" r="10" />
        <path d={isGood ? 'M8 12.5l3 3 5-6' : 'M12 7v6M12 16.5v.01'} />
      </svg>
      <div>
        <h2>{title}</h2>
        <p>{text}</p>
      </div>
      {children}
    </div>
  );
}

function download(name: string, { problems }: Report): void {
  const csv = toSafeCsv([PROBLEM_CSV_HEADER, ...problems.map(problemCells)]);
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([csv], { type: 'text/csv' }));
  link.download = `${name.replace(/\.\w+$/, '')}-problems.csv`;
  link.click();
  URL.revokeObjectURL(link.href);
}
