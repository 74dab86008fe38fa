import { describe, expect, it } from 'vitest';
import { BadDataError } from '../../../shared/errors.ts';
import { csvReader } from '../../../shared/reader/formats/csv/index.ts';
import { DEFAULT_LIMITS, type Limits, type ReadOptions } from '../../../shared/reader/options.ts';
import { contentOf } from '../../support/content.ts';
import { readCsv } from './support.ts';

const CLEAN = 'id,item\n1,café\n2,tea\n';
const TABLE = {
  columns: 'id bigint, item string',
  rows: [
    ['1', 'café'],
    ['2', 'tea'],
  ],
};
const SWALLOWING = 'id\ttitle\tn\n1\t"Al\t5\n2\tplain\t6\n3\t12"\t7\n';
const utf16 = (text: string) => Buffer.from(text, 'utf16le');
const manyRows = `1,${'a'.repeat(60)}\n`.repeat(5000);

describe('a file gives the same table as a clean one', () => {
  it.each<[string, string | Uint8Array]>([
    ['semicolons', CLEAN.replaceAll(',', ';')],
    ['tabs', CLEAN.replaceAll(',', '\t')],
    ['pipes', CLEAN.replaceAll(',', '|')],
    ["Hive's delimiter", CLEAN.replaceAll(',', '\x01')],
    ['a sep= line', `sep=^\r\n${CLEAN.replaceAll(',', '^')}`],
    ['CR line ends', CLEAN.replaceAll('\n', '\r')],
    ['mixed line ends and no last one', 'id,item\r\r\n1,café\r\n\n2,tea'],
    ['a byte order mark before a quote', '\uFEFF"id","item"\n1,café\n2,tea\n'],
    ['UTF-16', utf16(`\uFEFF${CLEAN}`)],
    ['UTF-16 with no mark', utf16(CLEAN)],
    ['big-endian UTF-16 with no mark', utf16(CLEAN).swap16()],
    ['a Ctrl-Z and zero padding', `${CLEAN}\x1a\0\0\0\0`],
    ['blank rows', '\n,\nid,item\n \n1,café\n,\n2,tea\n,,,\n'],
    ['trailing delimiters', CLEAN.replaceAll('\n', ',\n')],
    ['trailing delimiters below the header', 'id,item\n1,café,\n2,tea,\n'],
    ['a trailing delimiter in the header', 'id,item,\n1,café\n2,tea\n'],
    ['delimiters on both sides', '|id|item|\n|1|café|\n|2|tea|\n'],
    ['spaces around names, numbers and quotes', ' id , item \n 1 , "café" \n2 ,tea\n'],
    ['tildes', CLEAN.replaceAll(',', '~')],
    ['a delimiter of several characters', CLEAN.replaceAll(',', '~|~')],
    ['doubled pipes', CLEAN.replaceAll(',', '||')],
    ["a W3C log's list of fields", '#Version: 1.0\n#Fields: id item\n1\tcafé\n2\ttea\n'],
    ["psql's underline", 'id|item\n---+-----\n1|café\n2|tea\n'],
    ['a frame', '+----+------+\n| id | item |\n+----+------+\n|  1 | café |\n|  2 | tea  |\n+----+------+\n'],
    ['a frame of plain rules', '-----------\n|id|item  |\n|---------|\n| 1|café  |\n| 2|tea   |\n-----------\n'],
    ['tabs around numbers and quotes', 'id,item\n1\t,\t"café"\t\n\t2,tea\n'],
    ['an extra value that is blank', 'id,item\n1,café," "\n2,tea,"\r\n"\n'],
    ['single quotes', "'id','item'\n1,'café'\n2,'tea'\n"],
  ])('with %s, silently', async (_, data) => {
    expect(await readCsv(data)).toMatchObject({ ...TABLE, warnings: '' });
  });

  it.each<[string, string | Uint8Array, string]>([
    ['Windows-1252', Buffer.from(CLEAN, 'latin1'), '"encoding"'],
    ['a title', `Stock list\n${CLEAN}`, '"skipRows"'],
    ['a title with a comma', `Stock, week 4\n${CLEAN}`, '"skipRows"'],
    ['a title with more commas than the data', `Bench 4,Run 22 on Monday, 3 March 2031\n${CLEAN}`, 'above line 2'],
    ['several ragged titles', `Report\nBench 4,Run 22,a,b\nBy Ann, Bo, Cy\n${CLEAN}`, 'above line 4'],
    ['a control line', `HDR,STOCK,20310104\n${CLEAN}`, 'above line 2'],
    ['a control line as wide as the data', `H,20310104\n${CLEAN}`, 'above line 2'],
    ['a trailer', `${CLEAN}TRL,2\n`, 'skipped line 4'],
    ['a trailer that is wider than the rows', `${CLEAN}TRL,7,0.00\n`, 'does not give the count of rows (2)'],
    [
      'a disclaimer',
      `${CLEAN},\nNot advice, not an offer, and not final.\nSource: us,\n`,
      'line 5 ("Not advice") and 1 more',
    ],
    ['NUL padding', 'id\0,item\0\0\0\n1\0\0\0,"café"\0\0\0\n2\0\0\0,tea\0\0\0\0\0\n', 'NUL'],
    ['pages in a frame', 'Stock\n-----\n|id|item |\n|1 |café |\n-----\n|id|item |\n|2 |tea  |\n', 'line 6 repeats'],
    ['a control line and trailer of any tags', `00,STOCK,20310104\n${CLEAN}TRL0002\n`, 'skipped line 5'],
    ['the fence of a block of code', `\`\`\`csv\n${CLEAN}\`\`\`\n`, 'skipped line 5'],
    ['padded titles', `Stock,\n2031-01-25,\n,\n${CLEAN}`, 'above line 4'],
    ['comments', `# by export, v2\n# a; b; c\n${CLEAN.replace('2,', '# more\n2,')}`, 'line 5 is a comment'],
    ['a space after each delimiter', CLEAN.replaceAll(',', ', '), 'a space follows'],
    ['a repeated header', 'id,item\n1,café\n\uFEFF"id",item\n2,tea\n', 'line 3 repeats the header'],
    ["a SQL shell's trimmings", 'id,item\n--,----\n1,café\n2,tea\n\n(2 rows affected)\n', 'line 6'],
  ])('with %s, and a warning', async (_, data, warning) => {
    expect(await readCsv(data)).toMatchObject({ ...TABLE, warnings: expect.stringContaining(warning) });
  });

  it.each<[string, string | Uint8Array, Partial<ReadOptions>]>([
    ['skipRows', `"unclosed\n1,2,3\n${CLEAN}`, { skipRows: 2 }],
    ['skipFooterRows', `${CLEAN}Total,"3,x,y\n\nend\n\n`, { skipFooterRows: 2 }],
    ['header', '1,café\n2,tea\n', { header: ['ID', 'Item'] }],
    ['header', CLEAN, { header: ['ID', 'Item'] }],
    ['header', '-----\n|1|café|\n|2|tea |\n', { header: ['ID', 'Item'] }],
    ['quote', "id,item\n1,'café'\n2,tea\n", { quote: "'" }],
    ['delimiter', CLEAN.replaceAll(',', '~|~'), { delimiter: '~|~' }],
    ['delimiter', CLEAN.replaceAll(',', '¦'), { delimiter: '¦' }],
    ['delimiter', CLEAN.replaceAll(',', ' '), { delimiter: ' ' }],
    ['encoding', Buffer.from(CLEAN.replace('é', '\x8e'), 'latin1'), { encoding: 'macintosh' }],
    ['rename', CLEAN.replace('item', 'Art. Nr'), { rename: { 'Art. Nr': 'item' } }],
  ])('under the %s setting', async (_, data, settings) => {
    expect(await readCsv(data, settings)).toMatchObject({ ...TABLE, warnings: '' });
  });
});

describe('the header', () => {
  it.each([
    ['id,qty\n', 'id unknown, qty unknown', 0, /^$/],
    ['', '', 0, /^$/],
    ['a,A,,__proto__\nw,x,y,z\n', 'a string, a_2 string, column_3 string, __proto__ string', 1, /^$/],
    [',name\na,x\nb,y\n', 'column_1 string, name string', 2, /^$/],
    ['#,name\n1,x\n', 'column_1 bigint, name string', 1, /^$/],
    ['# made today\n# id,qty\n1,2\n', 'id bigint, qty bigint', 1, /line 2/],
    ['1,tea\n2,rum\n', 'column_1 bigint, column_2 string', 2, /"header"/],
    ['7,x,5\n8,3,6\n', 'column_1 bigint, column_2 string, column_3 bigint', 2, /"header"/],
    ['#f00,1\n#0f0,2\nnone,3\n', 'column_1 string, column_2 bigint', 3, /"header"/],
    ['DE,2019\nFR,2020\n', 'column_1 string, column_2 bigint', 2, /"header"/],
    ['land,2019,2020\nDE,5,6\n', 'land string, 2019 bigint, 2020 bigint', 1, /"header"/],
    ['land,1,2,3,4\nDE,5,6,9,2\n', 'land string, 1 bigint, 2 bigint, 3 bigint, 4 bigint', 1, /"header"/],
    ['state,2030\nAvon,R+27\nKent,D+3\n', 'state string, 2030 string', 2, /"header"/],
    ['land,2030\nDE,5\nFR,712\n', 'land string, 2030 bigint', 2, /"header"/],
    ['Ann,2030\nBo,1500\nCy,712\n', 'column_1 string, column_2 bigint', 3, /"header"/],
    ['Ann,NULL,Leeds\nBo,4,York\n', 'column_1 string, column_2 bigint, column_3 string', 2, /"header"/],
    ['Ann,\\N\nBo,York\n', 'column_1 string, column_2 string', 2, /"header"/],
    ['game,NA,EU\nGo,4,5\n', 'game string, na bigint, eu bigint', 1, /^$/],
    ['salt,Na\nrock,4\n', 'salt string, na bigint', 1, /"header"/],
    ['SAVE-aB3dE\nSAVE-x9KpQ\nSAVE-mmZt\n', 'column_1 string', 3, /"header"/],
    ['aB3dE\nx9KpQ\nmm2Zt\n', 'column_1 string', 3, /"header"/],
    ['xKqPz\nbRtWm\nQQaZx\n', 'xkqpz string', 2, /"header"/],
    ['code\nab12\ncd34\n', 'code string', 2, /^$/],
    ['user_id\nuser_12\nuser_34\n', 'user_id string', 2, /^$/],
    ['ID,Cook?\n,Response\n31,No\n32,No\n', 'id bigint, cook string', 3, /line 2 .*"skipRows" to 2/],
    ['ID,Cook?\n,Yes\n31,Yes\n32,No\n', 'id bigint, cook string', 3, /^$/],
    ['"kg"\t"n"\n"r1"\t1.5\t6\n"r2"\t2.5\t\n', 'column_1 string, kg double, n bigint', 2, /a label/],
    ['"id","to"\n"1",7,"Ely"\n"5",8,"Rye"\n', 'column_1 bigint, id bigint, to string', 2, /a label/],
    ['s1\ts2\nTP53\t1.5\t6\nMYC\tNA\t7\n', 'column_1 string, s1 double, s2 bigint', 2, /a label/],
    ['Run 4,by Ann, on Monday\nname,city\nAnn,Ely\nBo,Rye\n', 'name string, city string', 2, /line 2/],
    ['name,city,note\nAnn,Ely\nBo,Rye\nCy,Hull\n', 'name string, city string, note unknown', 3, /fewer/],
    ['HDR|X|20310104\n1|Ann\n2|Bo\n', 'column_1 bigint, column_2 string', 2, /above line 2/],
    ['"a" "b"\n"1" 1.5 "x y"\n"2" 2.5 "z"\n', 'column_1 bigint, a double, b string', 2, /a label/],
    ['00|X|20310104\nid|a|b|c\n1|x|2|3\n2|y|4|5\n99|2\n', 'id bigint, a string, b bigint, c bigint', 2, /trailer/],
    ['HDR,20310104\nname,city\nAnn,Ely\nTRL,1\n', 'name string, city string', 1, /above line 2/],
    ['HEAD,200\nGET,404\n', 'column_1 string, column_2 bigint', 2, /"header"/],
    ['US\nFR\nDE\n', 'us string', 2, /"header"/],
    ['Ann,None\nBo,4\n', 'ann string, none bigint', 1, /"header"/],
    ['Name,Contact,\n,Phone,Mail\nAnn,x,y\n', 'name string, contact string, column_3 string', 2, /line 2 .* names/],
    ['ID,Cook?,Age\n,Response,Response\n31,No,old\n', 'id bigint, cook string, age string', 2, /line 2 .* names/],
    ['Open orders\n\nid\n1\n2\n', 'id bigint', 2, /line 3/],
    ['land,2031-01-01\nDE,5\n', 'land string, 2031_01_01 bigint', 1, /"header"/],
    ['north,a\nnorth,b\n', 'north string, a string', 1, /"header"/],
    ['A-1001,Paris\nA-1002,Rome\n', 'column_1 string, column_2 string', 2, /"header"/],
    ['Ann,ann@a.example\nBo,bo.b@b.example\n', 'column_1 string, column_2 string', 2, /"header"/],
    ['ann,open,gold\nbo,open,tin\ncy,shut,gold\n', 'column_1 string, column_2 string, column_3 string', 3, /"header"/],
    ['Ann,FR\nBo,IT\nCy,NO\n', 'ann string, fr string', 2, /"header"/],
    ['Ann,,x\nBo,5,y\n', 'ann string, column_2 bigint, x string', 1, /"header"/],
    ['sku,FY2031\nA-1001,FY2030\n', 'sku string, fy2031 string', 1, /^$/],
    ['id name sum\n1 "a, b" 2.5\n2 c 3\n', 'id bigint, name string, sum double', 2, /spaces .*"delimiter"/],
    ['day of sale\n25 Jan 2031\n', 'day_of_sale date', 1, /^$/],
    ['25 Jan 2031\n26 Jan 2031\n', 'column_1 date', 2, /"header"/],
    ['full name\nAnn Lee\nBo Ray\n', 'full_name string', 2, /^$/],
    ['1||x\n2|y|z\n', 'column_1 bigint, column_2 string, column_3 string', 2, /"header"/],
    ['1||x\n2||z\n', 'column_1 bigint, column_2 unknown, column_3 string', 2, /"header"/],
    ['Bank;Nord\nKonto;12\n\nTag;Text;Wert\n25.01.2031;x;1,5\n', 'tag date, text string, wert double', 1, /line 4/],
    ['Who,,Size,\nid,name,w,h\n1,x,2,3\n', 'id bigint, name string, w bigint, h bigint', 1, /line 2/],
    ['id,mass\n,kg\n1,5\n', 'id bigint, mass string', 2, /line 2 .* units/],
    ['Name, first;Note\n"a";"b\nc"\n', 'name_first string, note string', 1, /^$/],
    ['1,5;2,5\n3,5;4,5\n', 'column_1 double, column_2 double', 2, /"header"/],
    ['id,tags\n1,a;b;c\n2,d;e;f\n', 'id bigint, tags string', 2, /^$/],
  ])('of %j gives %j', async (text, columns, rowCount, warning) => {
    const table = await readCsv(text);
    expect([table.columns, table.rows.length, table.profile.rowCount]).toEqual([columns, rowCount, rowCount]);
    expect(table.warnings).toMatch(warning);
  });

  it("is not a row of data that has one of the table's null words", async () => {
    expect((await readCsv('Ann,-\nBo,4\n', { nullWords: ['-'] })).rows).toEqual([
      ['Ann', null],
      ['Bo', '4'],
    ]);
  });

  it('is as the setting says', async () => {
    expect((await readCsv('a,b\nc,d\n', { header: false })).rows).toHaveLength(2);
    expect((await readCsv('1,2\n3,4\n', { header: true })).columns).toBe('1 bigint, 2 bigint');
  });
});

describe('values', () => {
  it.each<[string, (string | null)[], RegExp]>([
    ['price\n1,5\n2\n', ['1.5', '2'], /"delimiter"/],
    ['name\nSmith, Jo\nDoe, Al\n', ['Smith, Jo', 'Doe, Al'], /"delimiter"/],
    ['Name\nSmith, Jo\nDoe, Al\n', ['Smith, Jo', 'Doe, Al'], /"delimiter"/],
    ['tags\na;b\nc;d\n', ['a;b', 'c;d'], /"delimiter"/],
    ['name\n"Smith, Jo"\n""\nname\n', ['Smith, Jo', '', 'name'], /"header"/],
    ['id\n1\n\n2\n', ['1', '2'], /line 3 is blank/],
    ['a,b\n"say \\"hi\\"",1\n"c:\\\\",2\n', ['say "hi"', 'c:\\'], /^$/],
    ['a,b\n"x\\", y",1\n', ['x", y'], /^$/],
    ['a,b\n"C:\\dir\\",1\n"\\\\host\\",2\n', ['C:\\dir\\', '\\\\host\\'], /^$/],
    ['a,b\n5" nail,1\n6" nail,2\n', ['5" nail', '6" nail'], /^$/],
    ['a,b\n"a "big" box",1\n"Big" box,2\n"A" or "B",3\n', ['a "big" box', '"Big" box', '"A" or "B"'], /line 2 .*quote/],
    ["a,b\n't Zand,1\n'007',2\n", ["'t Zand", "'007'"], /^$/],
    ['a,b\n x ,1\n,2\n"",3\n"l\r\nm",4\n', [' x ', null, '', 'l\r\nm'], /^$/],
    ['a|b\nx\\|y|1\ntwo\\\nlines|2\nc:\\\\|3\n', ['x|y', 'two\nlines', 'c:\\'], /read as escapes/],
    ['a|b|c\ntwo\\\nlines|2|3\n', ['two\nlines'], /read as escapes/],
    ['a,b\nC:\\new\\,1\nshort\n', ['C:\\new\\', 'short'], /line 3 has fewer/],
    ['a\tb\none\\ntwo\t\\N\n', ['one\\ntwo'], /may be escapes.*"escape"/],
    ['a\tb\tc\n"x\t1\t2\ny"\t3\t4\n', ['"x', 'y"'], /part of their values.*"quote"/],
    ['a\tb\nEly\t1\n"\t2\n"\t3\n"\t4\n', ['Ely', '"', '"', '"'], /part of their values/],
    ['a|b\n"Heroes"|1\n"Weird Al|2\nplain|3\n', ['"Heroes"', '"Weird Al', 'plain'], /part of their values/],
    ['a\tb\n1\t"x\ny\tz"\n', ['1'], /line 2 .* two rows.*"quote"/],
    ['a,b\nx,1\n\nAll figures are in euros.,\n', ['x', 'All figures are in euros.'], /line 4 .* may be a footer/],
    ['a,b,c\nAL,1,x\nBO,1\n', ['AL', 'BO'], /may be a footer/],
    ['a,b\n1,x\n2,\n', ['1', '2'], /^$/],
    ['a\tb\tc\n"x\ny\nz"\t3\t4\n', ['x\ny\nz'], /^$/],
    ['a,b\nx\0y,1\n', ['x\0y'], /NUL/],
    ['a,b\n"x\ny",1\nz\nw,2\n', ['x\ny', 'z', 'w'], /line 4 has fewer/],
    ['a,b\nx,1\ny,2,\n', ['x', 'y'], /line 3 has more delimiters/],
    ['a,b\nx,1\nTotal,1\n', ['x', 'Total'], /"skipFooterRows"/],
  ])('in the first column of %j are %j', async (text, values, warning) => {
    const { rows, warnings } = await readCsv(text);
    expect(rows.map((row) => row[0])).toEqual(values);
    expect(warnings).toMatch(warning);
  });

  it('leave the doubled quotes of an unquoted value alone', async () => {
    const { rows } = await readCsv('{"a":""}\\n\t1\n', { header: ['text', 'n'], escape: 'backslash', quote: '"' });
    expect(rows).toEqual([['{"a":""}\n', '1']]);
  });

  it('are unescaped as a database dump means them, under the escape setting', async () => {
    const dump = 'a\\nb\\tc\t\\N\n"\\\\d\\\te\t2\n';
    const { rows, warnings } = await readCsv(dump, { header: ['text', 'n'], escape: 'backslash', quote: 'none' });
    expect([rows, warnings]).toEqual([
      [
        ['a\nb\tc', null],
        ['"\\d\te', '2'],
      ],
      '',
    ]);
  });

  it.each<[ReadOptions['quote'], string[]]>([
    ['none', ['"Al', 'plain', '12"']],
    ['"', ['Al\t5\n2\tplain\t6\n3\t12']],
  ])('that may span rows are settled by the quote %s', async (quote, values) => {
    const { rows, warnings } = await readCsv(SWALLOWING, { quote });
    expect([rows.map((row) => row[1]), warnings]).toEqual([values, '']);
  });

  it('leave out a footer that starts in one block and ends in the next, unless the setting keeps it', async () => {
    const text = `id,item\n${'1,a\n'.repeat(32_765)}\n${'These figures are not advice.\n'.repeat(5)}`;
    expect(await readCsv(text)).toMatchObject({ columns: TABLE.columns, rows: { length: 32_765 } });
    expect((await readCsv(`${CLEAN}TRL,2\n`, { skipFooterRows: 0 })).rows).toHaveLength(3);
  });

  it('are right where the encoding or the escapes first show late', async () => {
    const { rows } = await readCsv(
      Buffer.from(`id,item\n${manyRows}2,"\\"x\\""\n${manyRows}3,\x80 caf\xe9\n`, 'latin1'),
    );
    expect([rows[5000], rows[10_001]]).toEqual([
      ['2', '"x"'],
      ['3', '€ café'],
    ]);
  });

  it('may be longer than a block, in the header too', async () => {
    const long = 'x"\n'.repeat(80_000);
    const { rows } = await readCsv(`"${'n'.repeat(300_000)}",b\n"${long.replaceAll('"', '""')}",1\ny,2\n`);
    expect(rows).toEqual([
      [long, '1'],
      ['y', '2'],
    ]);
  });
});

describe('a file is held', () => {
  it.each<[string, string | Uint8Array, RegExp]>([
    ['for extra values', 'id,qty\n"5\n",50\n6,60,x\n', /line 4 has 3 values/],
    ['for extra values in every row', 'a,b\n1,2,3\n4,5,6\n', /line 2 has 3 values/],
    ['for a decimal comma in every row', 'town,kg\nEly,1,5\nRye,2,5\n', /line 2 has 3 values/],
    ['for a header that lacks its last name', '"name"\t"kg"\n"Ann"\t1\t5\n"Bo"\t2\t5\n', /line 2 has 3 values/],
    ['for extra values among text', 'a,b\nx,y\np,q,r,s\nt,u,v,w\n', /line 3 has 4 values/],
    ['for extra values before a trailing delimiter', 'id,name,\n1,Doe, Al,\n', /line 2 has 4 values/],
    ['for extra values under one name', 'id\n1\n2,x\n', /line 3 has 2 values/],
    ['for extra values far down', `a,b\r\n${manyRows.replaceAll('\n', '\r\n')}1,2,3`, /line 5002 has/],
    ['for a second, wider table', 'id,a\n1,x\n\nno,b,c\n2,y,z\n', /line 4 has 3 values/],
    ['for a header that widens', 'item,a\nx,1\n\nitem,a,b\ny,2,3\n', /line 4 has 3 values/],
    ['for lines that are quoted whole', '"id,qty"\n"1,2"\n', /quoted as one value/],
    ['for an unclosed quote', 'a,b\n1,"x;y\n2,z;w\n3,u;v\n', /quote on line 2/],
    ['for a quote that the next row closes', 'a,b\n3,"30\n4,"40"\n', /quote on line 2/],
    ['for a quote that swallows rows that are uneven', `${SWALLOWING}4\tx\t8\t9\n`, /quote on line 2/],
    ['for an unclosed quote where values are quoted', 'a\tb\n1\t"x"\n2\t"y\n', /quote on line 3/],
    ['for a quote that swallows a delimiter', 'a,b\n"x,"y"\n', /quote on line 2/],
    ['for an unclosed quote in the header', '"a,b\n1,2\n', /quote on line 1/],
    [
      'for UTF-8 that turns invalid',
      Buffer.concat([Buffer.from(CLEAN + manyRows), Buffer.of(0x33, 0xe9)]),
      /line 5004/,
    ],
    ['for an encoding that is not Western', Buffer.from('id,item\n1,\xec\xee\xeb\xee\xea\xee\n', 'latin1'), /line 2/],
    ['for UTF-16 that is cut short', utf16(`\uFEFF${CLEAN}`).subarray(0, -1), /utf-16le/],
    ['for binary data', Uint8Array.from({ length: 600 }, (_, index) => (index * 7) % 128), /not text/],
  ])('%s', async (_, data, message) => {
    await expect(readCsv(data)).rejects.toThrow(BadDataError);
    await expect(readCsv(data)).rejects.toThrow(message);
  });

  it.each<[keyof Limits, string]>([
    ['maxFieldBytes', `a,b\n1,${'x'.repeat(101)}\n`],
    ['maxRecordBytes', `a,b\n${'x'.repeat(60)},${'x'.repeat(60)}\n`],
    ['maxColumns', `a,b\n1${',1'.repeat(100)}\n`],
  ])('past %s', async (limit, text) => {
    const limits = { ...DEFAULT_LIMITS, [limit]: 100 };
    await expect(readCsv(text, { limits })).rejects.toThrow(`on line 2 is past ${limit}`);
  });

  it.each(['x', 'x\n'])('when a quoted value of %j never ends, and its stream is closed', async (filler) => {
    let isClosed = false;
    async function* stream() {
      try {
        yield Buffer.from('a,b\n1,"');
        for (;;) yield Buffer.from(filler.repeat(10_000));
      } finally {
        isClosed = true;
      }
    }
    const limits = { ...DEFAULT_LIMITS, maxRecordBytes: 500_000 };
    await expect(csvReader.profile({ ...contentOf(''), stream }, { limits })).rejects.toThrow(/line 2 is past/);
    expect(isClosed).toBe(true);
  });
});
