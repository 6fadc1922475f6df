import "./no-eval.js";
import { render } from "preact";
import { useState } from "preact/hooks";
import type { Visitor } from "../../task/roles.js";
import { get, signIn, whenSignedOut } from "./api.js";
import { Frame, Notice } from "./frame.js";
import { ListPage } from "./list-page.js";
import { may, setVisitor } from "./person.js";
import { RoutinePage } from "./routine-page.js";
import { SavedPage } from "./saved-page.js";
import { SchedulesPage } from "./schedules-page.js";
import { SignIn, SignOut } from "./sign-in.js";
import { StartPage } from "./start-page.js";
import { TablePage } from "./table-page.js";
import { TaskPage } from "./task-page.js";

// A link's token must not stay in the address, to be copied or bookmarked.
const address = new URL(location.href);
const token = address.searchParams.get("token");
address.searchParams.delete("token");
history.replaceState(null, "", address);
// Where this fails, the first request for data finds out why.
if (token !== null) await signIn(token).catch(() => {});
await get<Visitor>("me").then(setVisitor, () => {});

function Page() {
  const [, section, id] = address.pathname.split("/");
  if (!section) return <ListPage query={address.searchParams} />;
  if ((section === "new" || section === "tables") && !may("operator"))
    return <Notice title="Only an operator can start work" />;
  if (section === "new") return <StartPage />;
  if (section === "tables") return <TablePage query={address.searchParams} />;
  if (section === "saved") return <SavedPage />;
  if (section === "routines" && id) return <RoutinePage path={address.pathname.slice(1)} />;
  if (section === "schedules") return <SchedulesPage />;
  if (section === "tasks" && id) return <TaskPage id={decodeURIComponent(id)} />;
  return <Notice title="There is no such page" />;
}

function Console() {
  const [signedOut, setSignedOut] = useState(false);
  whenSignedOut(() => setSignedOut(true));
  if (signedOut) {
    return (
      <Frame>
        <SignIn refused={token !== null} />
      </Frame>
    );
  }
  const links = (
    <>
      <a href="/">Tasks</a>
      <a href="/saved">Saved</a>
      <a href="/schedules">Schedules</a>
      {may("operator") && (
        <>
          <a class="button" href="/new">
            New task
          </a>
          <a class="button" href="/tables/new">
            New table
          </a>
        </>
      )}
      <SignOut />
    </>
  );
  return (
    <Frame home="/" links={links}>
      <Page />
    </Frame>
  );
}

render(<Console />, document.body);
