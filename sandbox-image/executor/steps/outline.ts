import type { Scene } from "./scene.js";

export function outline({ page }: Scene): Promise<string> {
  return page.locator("body").ariaSnapshot();
}
