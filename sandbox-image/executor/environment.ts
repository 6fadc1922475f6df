import { baseEnvironment, INSIDE } from "../protocol.js";

export const DISPLAY = ":0";
export const SETTINGS = `${INSIDE.app}/settings`;
export const VNC_SOCKET = `${INSIDE.run}/vnc.sock`;
export const PROXY = { host: "127.0.0.1", port: 3128 };
export const PROXY_URL = `http://${PROXY.host}:${PROXY.port}`;

export const SHELL_ENVIRONMENT = {
  ...baseEnvironment(),
  TERM: "dumb",
  http_proxy: PROXY_URL,
  https_proxy: PROXY_URL,
  HTTP_PROXY: PROXY_URL,
  HTTPS_PROXY: PROXY_URL,
};

export const DESKTOP_ENVIRONMENT = {
  ...baseEnvironment(),
  DISPLAY,
  PATH: `${SETTINGS}/bin:/usr/bin:/bin:/usr/local/bin:/usr/games`,
  // Settings can name programs to run, so they are read from where no app's Save dialog can write.
  XDG_CONFIG_HOME: `${SETTINGS}/config`,
  XDG_DATA_HOME: `${SETTINGS}/config`,
  CHROME_CONFIG_HOME: INSIDE.browser,
  GSETTINGS_BACKEND: "keyfile",
  DBUS_SESSION_BUS_ADDRESS: "disabled:",
  NO_AT_BRIDGE: "1",
};
