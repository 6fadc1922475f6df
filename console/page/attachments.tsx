import { useState } from "preact/hooks";
import { count, escapeControls } from "../../task/text.js";
import { LABELS } from "../wording.js";
import { useAction } from "./api.js";
import { size } from "./format.js";
import { Alert } from "./frame.js";

/** A folder of receipts would otherwise push the rest of the form out of sight. */
const FILES_SHOWN = 8;

/** Copies a file into memory, named by its path. The browser's own handle fails once the file changes on the disk. */
async function copyOf(file: File, path: string): Promise<File> {
  return new File([await file.arrayBuffer()], path);
}

const isFile = (entry: FileSystemEntry): entry is FileSystemFileEntry => entry.isFile;
const isFolder = (entry: FileSystemEntry): entry is FileSystemDirectoryEntry => entry.isDirectory;

async function filesIn(entry: FileSystemEntry): Promise<File[]> {
  if (isFile(entry))
    return [
      await copyOf(await new Promise<File>((...settle) => entry.file(...settle)), entry.fullPath.slice(1)),
    ];
  const files: File[] = [];
  const reader = isFolder(entry) && entry.createReader();
  // A reader gives a folder's entries a hundred at a time.
  while (reader) {
    const entries = await new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
    if (entries.length === 0) break;
    files.push(...(await Promise.all(entries.map(filesIn))).flat());
  }
  return files;
}

function dropped({ items }: DataTransfer): Promise<File[] | File>[] {
  return [...items].flatMap((item): Promise<File[] | File>[] => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) return [filesIn(entry)];
    return file ? [copyOf(file, file.name)] : [];
  });
}

interface Props {
  hint: string;
  files: File[] | undefined;
  setFiles: (files: File[]) => void;
}

/** Files that are picked or dropped join those that are there, and replace one of the same path. */
export function Attachments({ hint, files, setFiles }: Props) {
  const { busy, error, run } = useAction();
  const [showsAll, setShowsAll] = useState(false);
  const disabled = busy || !files;
  const add = (reading: Promise<File[] | File>[]) =>
    void run(async () => {
      // Hidden files in a folder, such as .DS_Store, are left out.
      const added = (await Promise.all(reading)).flat().filter(({ name }) => !name.includes("/."));
      setFiles([...new Map([...(files ?? []), ...added].map((file) => [file.name, file])).values()]);
    });
  function pick({ currentTarget: input }: { currentTarget: HTMLInputElement }): void {
    add([...(input.files ?? [])].map((file) => copyOf(file, file.webkitRelativePath || file.name)));
    // Otherwise the browser fires no event when the same file is picked again.
    input.value = "";
  }
  const shown = showsAll ? files : files?.slice(0, FILES_SHOWN);

  return (
    <fieldset
      class="drop"
      aria-busy={disabled}
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => {
        event.preventDefault();
        if (event.dataTransfer && !disabled) add(dropped(event.dataTransfer));
      }}
    >
      <legend>{LABELS.files}</legend>
      <p class="muted">{hint}</p>
      <ul class="files">
        {shown?.map((file) => (
          <li key={file.name} class="spread">
            <span>
              {escapeControls(file.name)} <small>{size(file.size)}</small>
            </span>
            <button
              type="button"
              aria-label={`Remove ${escapeControls(file.name)}`}
              onClick={() => setFiles(files?.filter((each) => each !== file) ?? [])}
            >
              Remove
            </button>
          </li>
        ))}
      </ul>
      {files && (
        <div class="controls">
          <label class="button picker">
            Add files
            <input type="file" multiple onChange={pick} />
          </label>
          <label class="button picker">
            Add a folder
            <input type="file" ref={(input) => input?.setAttribute("webkitdirectory", "")} onChange={pick} />
          </label>
          {files.length > FILES_SHOWN && (
            <button type="button" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
              {showsAll ? "Show fewer" : `Show all ${count(files.length, "file")}`}
            </button>
          )}
        </div>
      )}
      <Alert text={error} />
    </fieldset>
  );
}
