/** The variables needed to find programs, to reach a container engine and to use TLS as the worker does. */
const NAMES = [
  "PATH",
  "HOME",
  "XDG_RUNTIME_DIR",
  "DOCKER_HOST",
  "DOCKER_CONTEXT",
  "CONTAINERS_CONF",
  "NODE_EXTRA_CA_CERTS",
  "OPENSSL_CONF",
];

/**
 * The environment of the host processes that run a sandbox. It holds no key or secret, and none of it gets inside the
 * sandbox.
 */
export function inheritedEnvironment(): Record<string, string | undefined> {
  return Object.fromEntries(NAMES.map((name) => [name, process.env[name]]));
}
