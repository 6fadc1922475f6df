/**
 * The system calls that no app needs, and that reach the host's keys, other processes or rarely used parts of
 * the kernel. A container's engine takes the same by name, from sandbox-image/seccomp.json.
 */
export const DENIED: Record<string, Record<string, number>> = {
  acct: { x64: 163, arm64: 89 },
  add_key: { x64: 248, arm64: 217 },
  bpf: { x64: 321, arm64: 280 },
  delete_module: { x64: 176, arm64: 106 },
  fanotify_init: { x64: 300, arm64: 262 },
  finit_module: { x64: 313, arm64: 273 },
  fsconfig: { x64: 431, arm64: 431 },
  fsmount: { x64: 432, arm64: 432 },
  fsopen: { x64: 430, arm64: 430 },
  fspick: { x64: 433, arm64: 433 },
  init_module: { x64: 175, arm64: 105 },
  io_uring_enter: { x64: 426, arm64: 426 },
  io_uring_register: { x64: 427, arm64: 427 },
  io_uring_setup: { x64: 425, arm64: 425 },
  ioperm: { x64: 173 },
  iopl: { x64: 172 },
  kcmp: { x64: 312, arm64: 272 },
  kexec_file_load: { x64: 320, arm64: 294 },
  kexec_load: { x64: 246, arm64: 104 },
  keyctl: { x64: 250, arm64: 219 },
  mount: { x64: 165, arm64: 40 },
  mount_setattr: { x64: 442, arm64: 442 },
  move_mount: { x64: 429, arm64: 429 },
  open_by_handle_at: { x64: 304, arm64: 265 },
  open_tree: { x64: 428, arm64: 428 },
  perf_event_open: { x64: 298, arm64: 241 },
  pidfd_getfd: { x64: 438, arm64: 438 },
  pivot_root: { x64: 155, arm64: 41 },
  process_vm_readv: { x64: 310, arm64: 270 },
  process_vm_writev: { x64: 311, arm64: 271 },
  ptrace: { x64: 101, arm64: 117 },
  quotactl: { x64: 179, arm64: 60 },
  reboot: { x64: 169, arm64: 142 },
  request_key: { x64: 249, arm64: 218 },
  setns: { x64: 308, arm64: 268 },
  swapoff: { x64: 168, arm64: 225 },
  swapon: { x64: 167, arm64: 224 },
  syslog: { x64: 103, arm64: 116 },
  umount2: { x64: 166, arm64: 39 },
  userfaultfd: { x64: 323, arm64: 282 },
};

/** From linux/audit.h, filter.h and seccomp.h. */
const ARCHITECTURES: Record<string, number> = { x64: 0xc000_003e, arm64: 0xc000_00b7 };
const [LOAD, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x15, 0x35, 0x06];
const FIELDS = { call: 0, architecture: 4 };
const [ALLOW, NOT_PERMITTED] = [0x7fff_0000, 0x0005_0001];
const FIRST_X32_CALL = 0x4000_0000;

/** The filter as the classic BPF that bubblewrap takes: see seccomp(2). */
export function seccompFilter(): Buffer {
  const architecture = ARCHITECTURES[process.arch];
  if (architecture === undefined)
    throw new Error(`A sandbox needs x64 or arm64, and this is ${process.arch}.`);
  const denyIf = (test: number, value: number) => [
    instruction(test, value, 0, 1),
    instruction(RETURN, NOT_PERMITTED),
  ];
  return Buffer.concat([
    // A 32-bit program would reach the same calls by other numbers.
    instruction(LOAD, FIELDS.architecture),
    instruction(IF_EQUAL, architecture, 1, 0),
    instruction(RETURN, NOT_PERMITTED),
    instruction(LOAD, FIELDS.call),
    ...denyIf(IF_AT_LEAST, FIRST_X32_CALL),
    ...Object.values(DENIED)
      .flatMap((numbers) => numbers[process.arch] ?? [])
      .flatMap((number) => denyIf(IF_EQUAL, number)),
    instruction(RETURN, ALLOW),
  ]);
}

function instruction(code: number, value: number, skipIfTrue = 0, skipIfFalse = 0): Buffer {
  const bytes = Buffer.of(code, 0, skipIfTrue, skipIfFalse, 0, 0, 0, 0);
  bytes.writeUInt32LE(value, 4);
  return bytes;
}
