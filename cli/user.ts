import { userInfo } from "node:os";

/** The default name under which a decision is recorded. In a container, a user may have an id but no name. */
export function userName(): string {
  try {
    return userInfo().username;
  } catch {
    return `uid ${process.getuid?.()}`;
  }
}
