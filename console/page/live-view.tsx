import { useRef, useState } from "preact/hooks";
import { addressOf, usePolling } from "./api.js";
import { Errands } from "./errands.js";

const RECONNECT_MS = 500;

/** The desktop as it is now. `viewOnly` only spares the server input that it would drop anyway. */
export function LiveView({ path, drive }: { path: string; drive: boolean }) {
  const box = useRef<HTMLDivElement>(null);
  const [connected, setConnected] = useState<string>();
  const address = location.origin.replace(/^http/, "ws") + addressOf(`${path}/live${drive ? "?drive" : ""}`);

  const error = usePolling(address, async (signal) => {
    const { default: Viewer } = await import("@novnc/novnc");
    if (!box.current || signal.aborted) return undefined;
    const socket = new WebSocket(address);
    const rfb = new Viewer(box.current, socket);
    Object.assign(rfb, { viewOnly: !drive, scaleViewport: true, background: "none" });
    rfb.addEventListener("connect", () => {
      setConnected(address);
      if (drive) rfb.focus();
    });
    const leave = () => rfb.disconnect();
    signal.addEventListener("abort", leave);
    const { reason } = await new Promise<CloseEvent>((resolve) => socket.addEventListener("close", resolve));
    signal.removeEventListener("abort", leave);
    setConnected((now) => (now === address ? undefined : now));
    if (reason) throw new Error(reason);
    return RECONNECT_MS;
  });

  const isLive = connected === address;
  return (
    <>
      <div
        class="screen live"
        role="application"
        aria-label={drive ? "Desktop" : "Desktop, view only"}
        aria-busy={!isLive}
      >
        <div ref={box} />
        {!isLive && <p>{error ?? "Connecting…"}</p>}
      </div>
      {drive && isLive && <Errands path={path} />}
    </>
  );
}
