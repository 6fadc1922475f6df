import type { Bucket } from "../../store/bucket.js";

/** Every object, by its name, as someone without the key finds it. */
export async function objectsIn(bucket: Bucket, folder = ""): Promise<[string, string][]> {
  const found = (await bucket.list(folder)).map(async (name) => {
    const bytes = await bucket.get(folder + name);
    return bytes
      ? [[folder + name, Buffer.from(bytes).toString("latin1")]]
      : objectsIn(bucket, `${folder}${name}/`);
  });
  return (await Promise.all(found)).flat();
}
