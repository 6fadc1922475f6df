// How each kind of remote desktop's viewer is started, and what it means when that ends.
import { programOf, type RemoteApp } from "../../../task/apps.js";
import type { Launch } from "../launches.js";

/** It opens the VNC viewer's menu. Hardly any app has a use for this key. */
export const MENU_KEY = "Scroll_Lock";

const RDP_FLAGS = [
  "/from-stdin:force /f -toggle-fullscreen +clipboard -auto-reconnect",
  // Keys are sent as the scan codes of a US keyboard.
  "/kbd:0x409",
  // RDP's own old encryption has no certificate, so a server that chose it would get the password unchecked.
  "-sec-rdp",
  // What does not move need not be waited for.
  "-wallpaper -menu-anims -window-drag",
];

const VNC_FLAGS = [
  `-FullScreen -Shared -RemoteResize=0 -SendPrimary=0 -SetPrimary=0 -MenuKey=${MENU_KEY}`,
  "-AlertOnFatalError=0 -ReconnectOnError=0",
  // With lossy pictures, small text blurs and a routine's images may not match.
  "-AutoSelect=0 -NoJPEG -PointerEventInterval=0",
];

/** The exit codes in FreeRDP's client/X11/xfreerdp.h for a wrong password, and for an account that may not sign in. */
const ACCOUNT_REFUSED = [132, 134, 135, 144, 148, 149, 151, 152, 153, 154, 155, 156, 157, 158, 159];

/** The password is never in the command, which any process can read. */
export function viewerOf(app: RemoteApp, port: number, password = "") {
  const words = (flags: string[]) => [programOf(app), ...flags.join(" ").split(" ")];
  if (app.kind === "vnc") {
    // Without the variable, the viewer would wait in a dialog for a password.
    return {
      command: [...words(VNC_FLAGS), `127.0.0.1::${port}`],
      env: { VNC_PASSWORD: password },
      input: "",
    };
  }
  const account = [
    `/u:${app.user}`,
    ...(app.domain === undefined && /\\/.test(app.user) ? [] : [`/d:${app.domain ?? ""}`]),
  ];
  return {
    command: [
      ...words(RDP_FLAGS),
      `/v:127.0.0.1:${port}`,
      ...account,
      `/cert:deny,fingerprint:sha256:${app.fingerprint}`,
    ],
    // It does not start without a folder that it can write to.
    env: { XDG_CONFIG_HOME: `/tmp/viewer-${port}` },
    input: `${password}\n`,
  };
}

/** Why a viewer has ended before it showed anything, where trying again would not help or could lock the account. */
export function refusalOf(app: RemoteApp, { child: { exitCode }, errors }: Launch): string | undefined {
  const password = app.password ? `Check the secret "${app.password}".` : "Give its entry a password.";
  if (app.kind === "vnc")
    return /authentication fail/i.test(errors) ? `it refused the password. ${password}` : undefined;
  if (ACCOUNT_REFUSED.includes(exitCode ?? 0))
    return `it refused the user ${app.user}. ${password} The account may also be locked or expired.`;
  // The exit code for this is also that of a connection which was cut during the handshake.
  return errors.includes("certificate not trusted")
    ? "its certificate does not have the fingerprint in DESKHAND_APPS, so it got no password."
    : undefined;
}
