import { rememberingLast } from '../../compact.ts';
import { baseName } from '../../store/url.ts';
import { extensionOf, withoutCompression } from './extensions.ts';

export { hasArchiveExtension, stemOf } from './extensions.ts';

const RULE_BY_EXTENSION = new Map(
  Object.entries({
    'a document, not data': 'pdf doc docx odt rtf ppt pptx odp md markdown rst html htm',
    'an image, not data': 'png jpg jpeg gif bmp tif tiff webp svg ico heic',
    'sound or video, not data': 'mp3 wav mp4 mov avi mkv',
    'a program, not data': 'sh bat ps1 py pyc js css ipynb exe dll jar',
    'a checksum or signature, not data': 'crc md5 sha sha1 sha256 sha512 md5sum sha256sum checksum sig',
    'a marker, not data': 'done ok ready success trigger lock',
    'a temporary or partial file': 'tmp temp part partial filepart crdownload inprogress swp _copying_',
  }).flatMap(([rule, extensions]) => extensions.split(' ').map((extension) => [extension, rule] as const)),
);

const RULES_BY_NAME: readonly [RegExp, string][] = [
  [/_\$folder\$$/, 'a folder marker'],
  // With a data extension these are data: `license.csv` may well list licences.
  [/^(read_?me([-_ ][^.]*)?|licen[cs]e|copying|notice|changelog)(\.txt)?$/i, 'a document, not data'],
  [/^((md5|sha\d*)sums?|checksums?)(\.txt)?$/i, 'a checksum or signature, not data'],
  [/^(thumbs\.db|desktop\.ini)$/i, "a file manager's own file"],
  [/^~\$|~$/, 'a temporary or partial file'],
  [/\.(csv|txt)\.metadata$/, "Athena's note on a query result"],
];

/** The rule that leaves a file out by its path alone, as a phrase. The path is relative to a prefix or an archive. */
export function ignoredByPath(path: string): string | undefined {
  const name = baseName(path);
  if (name === '') return 'a folder marker';
  const plainName = withoutCompression(name);
  return (
    ruleOfFolder(path.slice(0, -name.length)) ??
    ruleOfSegment(name) ??
    RULE_BY_EXTENSION.get(extensionOf(plainName)) ??
    RULES_BY_NAME.find(([pattern]) => pattern.test(plainName))?.[1]
  );
}

const ruleOfFolder = rememberingLast((folder: string) =>
  folder
    .replace(/^(\.\/)+/, '')
    .split('/')
    .map(ruleOfSegment)
    .find(Boolean),
);

function ruleOfSegment(segment: string): string | undefined {
  if (segment === '__MACOSX') return 'macOS metadata (__MACOSX)';
  if (segment.startsWith('.')) return 'hidden: a part of its path starts with "."';
  return segment.startsWith('_') && !segment.includes('=') ? 'hidden: a part of its path starts with "_"' : undefined;
}
