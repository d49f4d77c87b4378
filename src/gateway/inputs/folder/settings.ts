import { z } from 'zod';
import { durationSchema } from '../../duration.js';
import { text, webUrl } from '../conventions.js';
import { checkSchedule, cronLine, scheduleShape } from '../schedule.js';
import { parseHostKey } from './sftp.js';

const oneOrMore = (item: z.ZodType<string>): z.ZodType<string[]> =>
  z.preprocess((given) => [given].flat(), z.array(item).min(1));

const sftpShape = {
  hostKey: oneOrMore(
    z.string().refine(parseHostKey, 'must be a fingerprint such as SHA256:..., or a line that ssh-keyscan prints'),
  )
    .optional()
    .describe("SFTP, required: the server's fingerprint (`SHA256:...`) or `ssh-keyscan` line, or a list."),
  password: text.optional().describe('SFTP: the password, which also answers keyboard-interactive prompts.'),
  privateKey: text.optional().describe('SFTP: the text of a private key.'),
  privateKeyFile: text.optional().describe('SFTP: the file of a private key.'),
  passphrase: text.optional().describe('SFTP: unlocks the private key.'),
};

const s3Shape = {
  endpoint: webUrl
    .optional()
    .describe("S3: a server other than Amazon's. The bucket is then the first part of the path."),
  region: z
    .string()
    .regex(/^[\w-]+$/, 'must be a region, such as eu-west-1')
    .optional()
    .describe('S3: by default `us-east-1`.'),
  accessKeyId: text.optional().describe('S3, required. No credentials are read from the machine.'),
  secretAccessKey: text.optional().describe('S3, required.'),
  sessionToken: text.optional().describe('S3: for temporary credentials.'),
};

export const folderSchema = z
  .strictObject({
    url: text
      .refine(schemeOf, 'must be a path, sftp://user@host/path or s3://bucket/prefix')
      .describe('A path, `sftp://user@host:22/path` (`/~/` is the home folder) or `s3://bucket/prefix`.'),
    ...scheduleShape,
    match: oneOrMore(text.regex(/^[^/]*$/, 'must be a name such as *.csv, with no folder in it'))
      .default(['*'])
      .describe('The names to take, with `*` for any text. Case is ignored.'),
    settle: durationSchema
      .optional()
      .describe('How long a file must stay unchanged: by default `every`, within 5 to 60 seconds, or 0 with a marker.'),
    marker: text
      .optional()
      .describe('A suffix such as `.done`: `a.csv` is taken once `a.csv.done` is there and is no older.'),
    assumeWhole: z
      .boolean()
      .optional()
      .describe('Takes every file that has settled, also one that [seems cut off](../inputs.md#when-a-file-is-whole).'),
    moveTo: text
      .refine(
        (path) => !path.startsWith('/') && /[^./]/.test(path),
        'must be another folder, relative to this one, such as done',
      )
      .optional()
      .describe('A folder, relative to this one, for taken files. A name in use there gets the time added.'),
    expect: z
      .union([durationSchema, cronLine], 'must be a duration such as 25h, or a cron line')
      .optional()
      .describe(
        'A duration such as `25h`, or a cron line of deadlines. With no file by then, `input.overdue` is raised.',
      ),
    ...sftpShape,
    ...s3Shape,
  })
  .superRefine((folder, context) => {
    checkSchedule(folder, context);
    const refuse = (key: string, message: string): void => context.addIssue({ code: 'custom', path: [key], message });
    const scheme = schemeOf(folder.url);
    for (const [own, shape] of Object.entries({ sftp: sftpShape, s3: s3Shape })) {
      const foreign = Object.keys(shape).filter((key) => scheme !== own && Object.hasOwn(folder, key));
      for (const key of foreign) refuse(key, `applies only to a URL that starts with ${own}://`);
    }
    if (scheme === 'sftp') {
      const { username, password } = new URL(folder.url);
      if (!username || password) refuse('url', 'must name the user, and no password: put that in password');
      if (!folder.hostKey) refuse('hostKey', "is required: the server's fingerprint, as its owner gives it to you");
      if (!(folder.password ?? folder.privateKey ?? folder.privateKeyFile)) {
        refuse('password', 'is required, or else privateKey or privateKeyFile');
      }
    }
    for (const key of ['accessKeyId', 'secretAccessKey'] as const) {
      if (scheme === 's3' && !folder[key]) refuse(key, 'is required');
    }
  });

export type FolderSettings = z.output<typeof folderSchema>;

/** `undefined` for a URL that no kind of place reads. */
export function schemeOf(url: string): 'path' | 'file' | 'sftp' | 's3' | undefined {
  if (!url.includes('://')) return 'path';
  if (!URL.canParse(url) || /%(?![\da-f]{2})/i.test(url)) return undefined;
  return (['file', 'sftp', 's3'] as const).find((scheme) => url.startsWith(`${scheme}://`));
}
