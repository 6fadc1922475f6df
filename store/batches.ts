import pMap from "p-map";
import { z } from "zod";
import { CHUNK_ROWS, type Row, RowResult, Table, TableRow } from "../task/batch.js";
import { Hash, StoredFile } from "../task/log.js";
import { RowOutcome } from "../task/status.js";
import type { Blobs } from "./blobs.js";
import type { Bucket } from "./bucket.js";
import { format, StoredRecord } from "./records.js";

/** Enough requests at a time to hide their latency, and few enough to leave the store to running rows too. */
export const AT_ONCE = { concurrency: 16 };

/** A task's `files` as the rows so far have changed them. The record is named after the batch that created it. */
const WorkingCopy = z.object({
  format,
  changed: z.array(StoredFile),
  /** The batch whose store holds the blobs of the changed files. */
  holder: z.string(),
  /** The hashes that those files had at the start of a batch. A user who passes one of them continues this copy. */
  versions: z.array(Hash),
});
export type WorkingCopy = z.infer<typeof WorkingCopy>;

const chunkOf = (index: number) => Math.floor(index / CHUNK_ROWS);

/** The table's `format` also applies to its chunks and its results. */
const StoredTable = Table.extend({ format });

const Results = z.array(RowResult.nullable());

/** For each chunk: which outcomes its packed results have, and whether some rows have no result yet. */
const Index = z.object({
  format,
  chunks: z.record(z.string(), z.object({ outcomes: z.array(RowOutcome), isOpen: z.boolean() })),
});

/** A batch's table and results. It also stores working copies, which are under `tables/` and outlive the batch. */
export class BatchStore {
  constructor(
    private readonly bucket: Bucket,
    private readonly prefix: string,
    private readonly blobs: Blobs,
  ) {}

  async putTable(table: Omit<Table, "total" | "chunks">, rows: TableRow[]): Promise<Hash> {
    const starts = Array.from(
      { length: Math.ceil(rows.length / CHUNK_ROWS) },
      (_, chunk) => chunk * CHUNK_ROWS,
    );
    const chunks = await pMap(starts, (start) => this.put(rows.slice(start, start + CHUNK_ROWS)), AT_ONCE);
    return this.put(StoredTable.parse({ ...table, total: rows.length, chunks }));
  }

  async table(hash: Hash): Promise<Table> {
    return StoredTable.parse(await this.get(hash));
  }

  async rows({ chunks }: Table, chunk: number): Promise<TableRow[]> {
    return z.array(TableRow).parse(await this.get(Hash.parse(chunks[chunk])));
  }

  async row(table: Table, index: number): Promise<TableRow> {
    const chunk = z.array(z.unknown()).parse(await this.get(Hash.parse(table.chunks[chunkOf(index)])));
    return TableRow.parse(chunk[index % CHUNK_ROWS]);
  }

  /** The result of one row that has been given to a lane. */
  result(index: number): StoredRecord<typeof RowResult> {
    return new StoredRecord(this.bucket, `${this.prefix}results/${chunkOf(index)}/${index}.json`, RowResult);
  }

  /** Stores each chunk's results as one object. A null in it means that the row's own `result` record must be read. */
  async pack(packs: [chunk: number, results: (RowResult | null)[]][]): Promise<void> {
    await pMap(packs, ([chunk, results]) => this.packed(chunk).write(results), AT_ONCE);
    const chunks = (await this.index.read())?.chunks ?? {};
    for (const [chunk, results] of packs) {
      const outcomes = [...new Set(results.flatMap((result) => result?.state ?? []))];
      chunks[chunk] = { outcomes, isOpen: results.includes(null) };
    }
    await this.index.write({ chunks });
  }

  /** The chunks that may have a row in `state`. `unreached` is the state of a row that the batch has not come to. */
  async chunksWith(table: Table, state: Row["state"], unreached: Row["state"]): Promise<number[]> {
    const index = (await this.index.read())?.chunks ?? {};
    const chunks = [...table.chunks.keys()];
    // Chunks are worked through in order, so only the first open one has results that are not packed.
    const current = chunks.find((chunk) => index[chunk]?.isOpen);
    return chunks.filter((chunk) => {
      const known = index[chunk];
      if (!known || chunk === current) return true;
      return known.outcomes.some((outcome) => outcome === state) || (known.isOpen && state === unreached);
    });
  }

  /** A row that has not ended is null. The list is empty if the batch has not reached the chunk. */
  async results(chunk: number): Promise<(RowResult | null)[]> {
    const packed = (await this.packed(chunk).read()) ?? [];
    if (!packed.includes(null)) return packed;
    const written = new Set(await this.bucket.list(`${this.prefix}results/${chunk}/`));
    const read = async (index: number) =>
      (written.has(`${index}.json`) ? await this.result(index).read() : undefined) ?? null;
    return pMap(packed, (result, offset) => result ?? read(chunk * CHUNK_ROWS + offset), AT_ONCE);
  }

  copy(name: string): StoredRecord<typeof WorkingCopy> {
    return new StoredRecord(this.bucket, `tables/copies/${encodeURIComponent(name)}.json`, WorkingCopy);
  }

  private packed(chunk: number): StoredRecord<typeof Results> {
    return new StoredRecord(this.bucket, `${this.prefix}results/chunk-${chunk}.json`, Results);
  }

  private get index(): StoredRecord<typeof Index> {
    return new StoredRecord(this.bucket, `${this.prefix}results/index.json`, Index);
  }

  private put(value: Table | TableRow[]): Promise<Hash> {
    return this.blobs.put(Buffer.from(JSON.stringify(value)));
  }

  private async get(hash: Hash): Promise<unknown> {
    return JSON.parse(new TextDecoder().decode(await this.blobs.get(hash)));
  }
}
