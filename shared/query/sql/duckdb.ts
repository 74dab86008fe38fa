/** All of landfall's dealings with DuckDB, which is optional, and loaded only here. */
import type * as DuckDb from '@duckdb/node-api';
import { LandfallError, messageOf, RefusedError, UsageError } from '../../errors.ts';
import { ExactNumber, type JsonValue, stringifyJson, toJsonValue } from '../../schema/json.ts';

const PACKAGE = '@duckdb/node-api';
const MISTAKES = /^(Parser|Binder|Catalog|Syntax) Error/m;
/** DuckDB reports a damaged Parquet page so, and seldom names the file. */
const UNREADABLE = /^(Invalid|IO) Error/m;
const FIND_DAMAGE = 'If a served file is damaged, "landfall verify --deep" finds it and holds it.';

/** One database in memory, which never installs an extension unless a statement says INSTALL. */
export class Database {
  readonly #api: typeof DuckDb;
  readonly #instance: DuckDb.DuckDBInstance;
  readonly #connection: DuckDb.DuckDBConnection;

  private constructor(api: typeof DuckDb, instance: DuckDb.DuckDBInstance, connection: DuckDb.DuckDBConnection) {
    this.#api = api;
    this.#instance = instance;
    this.#connection = connection;
  }

  /** `spillFolder` takes what does not fit in memory. */
  static async open(spillFolder: string): Promise<Database> {
    const api = await load();
    const settings = { autoinstall_known_extensions: 'false', temp_directory: spillFolder };
    const instance = await api.DuckDBInstance.create(':memory:', settings);
    return new Database(api, instance, await instance.connect());
  }

  async run(sql: string): Promise<void> {
    await this.#connection.run(sql).catch(explain);
  }

  /** The syntax tree, or undefined unless these are all queries. */
  async parse(sql: string): Promise<unknown> {
    const serialize = 'SELECT json_serialize_sql($1::VARCHAR, skip_null := true, skip_empty := true)';
    const [[json]] = (await this.#connection.runAndReadAll(serialize, [sql])).getRows();
    const { statements, error_type: fault, error_message: message } = JSON.parse(json as string);
    if (fault === 'parser') throw new UsageError(`Parser Error: ${message}`, "The SQL is DuckDB's.");
    return statements;
  }

  /** The rows of the last statement, in the forms that `rows` gives values in. */
  async *query(sql: string, onColumns?: (names: string[]) => void): AsyncGenerator<Record<string, JsonValue>> {
    const result = await this.#connection.stream(sql).catch(explain);
    const [names, types] = [result.deduplicatedColumnNames(), result.columnTypes()];
    onColumns?.(names);
    for (;;) {
      const chunk = await result.fetchChunk().catch(explain);
      if (!chunk?.rowCount) return;
      for (const row of chunk.getRows()) {
        yield Object.fromEntries(names.map((name, index) => [name, this.#toJson(row[index], types[index])]));
      }
    }
  }

  close(): void {
    this.#connection.closeSync();
    this.#instance.closeSync();
  }

  #toJson(value: DuckDb.DuckDBValue, type: DuckDb.DuckDBType): JsonValue {
    const id = this.#api.DuckDBTypeId;
    if (value === null || typeof value === 'boolean' || typeof value === 'string') return value;
    if (typeof value === 'bigint') return toJsonValue(value, { kind: 'bigint' });
    if (typeof value === 'number') return toJsonValue(value, { kind: type.typeId === id.FLOAT ? 'float' : 'double' });
    switch (type.typeId) {
      case id.DECIMAL:
        return new ExactNumber(String(value));
      case id.TIMESTAMP:
      case id.TIMESTAMP_TZ: {
        const { micros, isFinite: isOrdinary } = value as DuckDb.DuckDBTimestampValue;
        return isOrdinary ? toJsonValue(micros, { kind: 'timestamp' }) : String(value);
      }
      case id.BLOB:
        return toJsonValue((value as DuckDb.DuckDBBlobValue).bytes, { kind: 'binary' });
      case id.LIST:
      case id.ARRAY:
        return (value as DuckDb.DuckDBListValue).items.map((item) => this.#toJson(item, type.valueType));
      case id.STRUCT: {
        const { entries } = value as DuckDb.DuckDBStructValue;
        return Object.fromEntries(
          type.entryNames.map((name, index) => [name, this.#toJson(entries[name], type.entryTypes[index])]),
        );
      }
      case id.MAP:
        return Object.fromEntries(
          (value as DuckDb.DuckDBMapValue).entries.map((entry) => {
            const key = this.#toJson(entry.key, type.keyType);
            return [typeof key === 'string' ? key : stringifyJson(key), this.#toJson(entry.value, type.valueType)];
          }),
        );
      default:
        return String(value);
    }
  }
}

async function load(): Promise<typeof DuckDb> {
  try {
    // By a name that bundlers cannot follow, so that a program which never asks for SQL ships without it.
    return await import(PACKAGE);
  } catch (error) {
    // The CLI's build turns the import into a `require`, whose code lacks the prefix.
    if (!/^(ERR_)?MODULE_NOT_FOUND$/.test((error as NodeJS.ErrnoException).code ?? '')) throw error;
    throw new RefusedError(
      'Running SQL needs DuckDB, which is not installed',
      `Run "npm install ${PACKAGE}" where landfall is installed, with -g if landfall is global.`,
    );
  }
}

function explain(cause: unknown): never {
  const message = messageOf(cause).trim();
  if (MISTAKES.test(message)) throw new UsageError(message, '"landfall tables" lists the tables.', { cause });
  throw new LandfallError(message, UNREADABLE.test(message) ? FIND_DAMAGE : undefined, { cause });
}
