/** A request that the API did not take, and did not bill. The message is one line that says what to do. */
export class ApiFailure extends Error {
  override name = "ApiFailure";

  constructor(
    message: string,
    /**
     * `spend_cap`: nothing will work until a person raises the provider's cap, or adds credit.
     * `no_access`: nor until they mend the worker's credentials or the account's settings.
     */
    readonly handling: "retry" | "fail" | "spend_cap" | "no_access",
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}
