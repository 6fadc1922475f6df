/** The task is not in a state in which this can be done. */
export class Refused extends Error {
  override name = "Refused";
}

export class UnknownTask extends Error {
  override name = "UnknownTask";
  constructor(id: string) {
    super(`There is no task ${id}. "deskhand list" shows the recent ones.`);
  }
}
