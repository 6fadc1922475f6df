import { downloadResults, resultsTable, rowsOf } from "../store/results.js";
import type { Row } from "../task/batch.js";
import type { Batch, RunAgainOptions } from "./client.js";
import { TaskHandle } from "./task.js";

export class BatchHandle extends TaskHandle implements Batch {
  private readonly store = (task: string) => this.backend.store(task);

  async *rows(offset = 0, state?: Row["state"]): AsyncGenerator<Row> {
    yield* rowsOf(this.store, await this.status(), offset, state);
  }

  async runAgain(options: RunAgainOptions = {}): Promise<Batch> {
    const { restartBatch } = await import("./start.js");
    return new BatchHandle(this.backend, await restartBatch(this.backend, await this.status(), options));
  }

  async *results(): AsyncGenerator<string> {
    yield* resultsTable(this.store, await this.status());
  }

  override async download(folder: string): Promise<string[]> {
    const files = await super.download(folder);
    return [...(await downloadResults(this.store, await this.status(), folder, files)), ...files];
  }
}
