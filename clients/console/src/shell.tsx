/** The menu, and the page that the address names. */

import { CircleUser, Compass, Lock, LogOut, Menu, Users } from "lucide-preact";
import { useEffect, useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";

import { api, can, identity, me, setAccount } from "./account";
import { useLoad } from "./loading";
import { AccountPage, createWorkspace } from "./pages/account";
import { usePendingCount } from "./pages/approvals";
import { Brand } from "./pages/gates";
import { go, href, usePath } from "./router";
import { GROUPS, type Section } from "./sections";
import { Card, Empty, Loaded, Page, Problem } from "./ui/basics";
import { Button } from "./ui/buttons";

const allowed = ({ needs }: Section) => (needs === "operator" ? me().operator : can(needs));

/** A workspace that has never had a session starts with its first. */
function Home() {
  const first = useLoad(() => api.get("/v1/sessions", { query: { limit: 1 } }));
  useEffect(() => {
    if (first.data) go(first.data.data.length || !can("sessions:write") ? "/sessions" : "/start", { replace: true });
  }, [first.data]);
  return <Loaded of={first}>{() => null}</Loaded>;
}

function Content({ name, id }: { name: string; id?: string }) {
  const [error, retry] = useErrorBoundary();
  const section = Object.values(GROUPS)
    .flat()
    .find(({ path }) => path === name);
  if (error) return <Problem error={error} retry={retry} />;
  if (name === "account") return <AccountPage />;
  if (!identity.value?.workspace && section?.needs !== "operator") {
    const mayCreate = identity.value?.account.may_create_workspace;
    return (
      <Page
        title="Welcome"
        actions={
          mayCreate && (
            <Button kind="primary" run={createWorkspace}>
              New workspace
            </Button>
          )
        }
      >
        <Card>
          <Empty icon={Users} title="You are in no workspace">
            {mayCreate ? "Make one, or ask" : "Ask"} a teammate to invite you.
          </Empty>
        </Card>
      </Page>
    );
  }
  if (!name) return <Home />;
  if (!section || (id && !section.item)) {
    return (
      <Page title="Not found">
        <Card>
          <Empty icon={Compass} title="There is no such page">
            Choose one from the menu.
          </Empty>
        </Card>
      </Page>
    );
  }
  if (!allowed(section)) {
    return (
      <Page title={section.name}>
        <Card>
          <Empty icon={Lock} title="Your role cannot see this">
            Ask one of the workspace's owners.
          </Empty>
        </Card>
      </Page>
    );
  }
  return id && section.item ? <section.item id={id} /> : <section.page />;
}

export function Shell() {
  const { account, workspace } = identity.use()!;
  const path = usePath();
  const [, name = "", id] = path.split("/");
  const [open, setOpen] = useState(false);
  const pending = usePendingCount();
  const count = pending > 0 && <span class="count">{pending}</span>;
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    setOpen(false);
    scrollTo(0, 0);
    main.current!.focus({ preventScroll: true });
  }, [path]);

  const link = ({ path, name: label, icon: Icon }: Pick<Section, "path" | "name" | "icon">) => (
    <a class="side-link" href={href(`/${path}`)} aria-current={path === name ? "page" : undefined}>
      <Icon />
      <span>{label}</span>
      {path === "approvals" && count}
    </a>
  );
  const groups = Object.entries(GROUPS).map(([group, sections]) => [group, sections.filter(allowed)] as const);
  const signOut = () => api.post("/v1/auth/signout").then(() => (setAccount(null), go("/signin")));
  return (
    <div class="shell">
      <aside class={open ? "side open" : "side"}>
        <button class="button skip" onClick={() => main.current!.focus()}>
          Skip to the page
        </button>
        <div class="side-top">
          <Brand />
          <button class="button quiet menu" aria-expanded={open} onClick={() => setOpen(!open)}>
            {count}
            <Menu />
            <span class="unseen">Menu</span>
          </button>
        </div>
        <div class="side-body">
          {workspace && (
            <select
              aria-label="Workspace"
              value={workspace.id}
              onChange={(event) => go(`/${name}`, { workspace: event.currentTarget.value })}
            >
              {account.workspaces.map((each) => (
                <option value={each.id}>{each.name}</option>
              ))}
            </select>
          )}
          <nav aria-label="Main">
            {groups.map(
              ([group, sections]) =>
                sections.length > 0 && (
                  <div>
                    {group && <p>{group}</p>}
                    {sections.map(link)}
                  </div>
                ),
            )}
          </nav>
          <div class="side-foot">
            {link({ path: "account", name: account.user.name, icon: CircleUser })}
            <Button kind="quiet" icon={LogOut} label="Sign out" run={signOut} />
          </div>
        </div>
      </aside>
      <main ref={main} tabIndex={-1}>
        <Content key={path} name={name} id={id} />
      </main>
    </div>
  );
}
