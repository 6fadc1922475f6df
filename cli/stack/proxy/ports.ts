/** Where Temporal listens inside its network namespace. No port is taken there. */
export const INNER_PORTS = { grpc: 7233, webUi: 8233 };
