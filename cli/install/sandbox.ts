import { existsSync, readFileSync } from "node:fs";
import { probeSandbox } from "../../sandbox/bubblewrap.js";

/** Kernel switches that forbid user namespaces: the value that does so, and one that does not. */
const NAMESPACE_SWITCHES = [
  ["kernel.apparmor_restrict_unprivileged_userns", "1", "0"],
  ["kernel.unprivileged_userns_clone", "0", "1"],
  ["user.max_user_namespaces", "0", "15000"],
] as const;

/**
 * Returns undefined if bubblewrap can isolate a desktop. Otherwise it returns the reason, with a remedy if we know one.
 */
export async function bubblewrapFault(): Promise<string | undefined> {
  const failure = await probeSandbox();
  const aboutNamespaces = failure && /namespace|uid map|not permitted/i.test(failure);
  return aboutNamespaces ? `${namespaceAdvice(sysctl)}\n(${failure})` : failure;
}

export function namespaceAdvice(read: (name: string) => string | undefined): string {
  const [name, , allowing] = NAMESPACE_SWITCHES.find(([each, forbidding]) => read(each) === forbidding) ?? [];
  const mend = name
    ? `Allow them with: sudo sysctl -w ${name}=${allowing} (and a line in /etc/sysctl.d to keep that)`
    : "In a container, it is the seccomp or AppArmor profile that has to allow them.";
  return `This host forbids user namespaces, which bubblewrap needs.\n${mend}`;
}

function sysctl(name: string): string | undefined {
  const file = `/proc/sys/${name.replace(".", "/")}`;
  return existsSync(file) ? readFileSync(file, "utf8").trim() : undefined;
}
