import { matchesGlob } from "../../task/text.js";

/**
 * Hosts that Chromium calls on its own, for updates, the time, autofill, push messages and the like. No page
 * needs them, and Chromium's flags and policies silence only some.
 */
const BROWSER_SERVICE_HOSTS = [
  "update.googleapis.com",
  "clientservices.googleapis.com",
  "content-autofill.googleapis.com",
  "optimizationguide-pa.googleapis.com",
  "passwordsleakcheck-pa.googleapis.com",
  "safebrowsing.googleapis.com",
  "chromewebstore.googleapis.com",
  "clients2.google.com",
  "android.clients.google.com",
  "mtalk.google.com",
  "*.gvt1.com",
  "*.gvt2.com",
];

export function isBrowserServiceHost(host: string): boolean {
  return BROWSER_SERVICE_HOSTS.some((glob) => matchesGlob(glob, host));
}
