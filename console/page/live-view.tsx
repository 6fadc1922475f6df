import { useRef, useState } from "preact/hooks";
import { addressOf, usePolling } from "./api.js";
import { TakeoverControls } from "./takeover-controls.js";

const RECONNECT_MS = 500;

/** The desktop gets every other key, Tab too. VNC viewers keep this one for themselves. */
const LEAVE_KEY = "F8";

/** The desktop as it is now. `viewOnly` only spares the server input that it would drop anyway. */
export function LiveView({ path, drive }: { path: string; drive: boolean }) {
  const box = useRef<HTMLDivElement>(null);
  const enter = useRef<HTMLButtonElement>(null);
  const [connected, setConnected] = useState<string>();
  const address = location.origin.replace(/^http/, "ws") + addressOf(`${path}/live${drive ? "?drive" : ""}`);

  const error = usePolling(address, async (signal) => {
    const { default: Viewer } = await import("@novnc/novnc");
    if (!box.current || signal.aborted) return undefined;
    const socket = new WebSocket(address);
    const rfb = new Viewer(box.current, socket);
    Object.assign(rfb, { viewOnly: !drive, scaleViewport: true, background: "none" });
    let hasConnected = false;
    rfb.addEventListener("connect", () => {
      hasConnected = true;
      setConnected(address);
      if (drive) rfb.focus();
    });
    const leave = () => rfb.disconnect();
    signal.addEventListener("abort", leave);
    const { reason } = await new Promise<CloseEvent>((resolve) => socket.addEventListener("close", resolve));
    signal.removeEventListener("abort", leave);
    setConnected((now) => (now === address ? undefined : now));
    if (reason) throw new Error(reason);
    if (!hasConnected) throw new Error("The desktop does not answer. It may have been closed or lost.");
    return RECONNECT_MS;
  });

  function leaveOnKey(event: KeyboardEvent): void {
    if (event.key !== LEAVE_KEY) return;
    event.stopPropagation();
    event.preventDefault();
    enter.current?.focus();
  }

  const isLive = connected === address;
  return (
    <>
      <div
        class="screen live"
        role="application"
        aria-label={drive ? "Desktop" : "Desktop, view only"}
        aria-busy={!isLive}
      >
        <div ref={box} onKeyDownCapture={leaveOnKey} />
        {!isLive && <p>{error ?? "Connecting…"}</p>}
      </div>
      {drive && isLive && (
        <div class="toolbar spread">
          <span class="muted">Press {LEAVE_KEY} to take the keyboard out of the desktop.</span>
          <button ref={enter} onClick={() => box.current?.querySelector("canvas")?.focus()}>
            Keyboard to the desktop
          </button>
        </div>
      )}
      {drive && isLive && <TakeoverControls path={path} />}
    </>
  );
}
