/** Who is signed in, in which workspace, and the API client that acts as them. */

import { AuthenticationError, Cellwright, type Schemas } from "cellwright";

import { enterWorkspace, workspaceInAddress } from "./router";
import { Store } from "./store";
import { toast } from "./ui/buttons";

export type Account = Schemas["Account"];
export type Scope = Schemas["Scope"];

const WORKSPACE_KEY = "cellwright.workspace";

/** Undefined until the server has said, and null for nobody. */
export const identity = new Store<{ account: Account; workspace?: Schemas["Membership"] } | null | undefined>(
  undefined,
);

export let api = connect({});

/** Counts sign-ins and sign-outs, so that a reading from before one is dropped. */
let changes = 0;

function connect(headers: Record<string, string>): Cellwright {
  return new Cellwright({ url: location.origin, headers, retryMs: 4000, fetch: fetchSignedIn });
}

/** Another tab may have signed in or out, or a teammate changed a role, so a refusal has the account read again. */
async function fetchSignedIn(url: RequestInfo | URL, request?: RequestInit): Promise<Response> {
  function send() {
    const headers = new Headers(request?.headers);
    if (identity.value) headers.set("Cellwright-CSRF", identity.value.account.csrf_token);
    return fetch(url, { ...request, headers });
  }
  const before = identity.value?.account;
  const response = await send();
  const readsAccount = request?.method === "GET" && String(url).endsWith("/v1/account");
  if (!before || readsAccount || ![401, 403].includes(response.status)) return response;
  await refreshAccount();
  const after = identity.value?.account;
  if (after && after.user.id !== before.user.id) throw new Error("Someone else signed in, so nothing was changed.");
  return after && after.csrf_token !== before.csrf_token ? send() : response;
}

export function setAccount(account: Account | null, workspaceId?: string): void {
  changes++;
  const before = identity.value;
  if (before && before.account.user.id !== account?.user.id) sessionStorage.clear();
  if (!account) {
    api = connect({});
    return identity.set(null);
  }
  const asked = workspaceId ?? workspaceInAddress() ?? before?.workspace?.id;
  const wanted = asked ?? localStorage.getItem(WORKSPACE_KEY);
  const workspace = account.workspaces.find(({ id }) => id === wanted) ?? account.workspaces[0];
  if (asked && workspace?.id !== asked) toast("You are not a member of that workspace.", true);
  enterWorkspace(workspace?.id);
  if (workspace) localStorage.setItem(WORKSPACE_KEY, workspace.id);
  api = connect({ "Cellwright-Workspace": workspace?.id ?? "" });
  identity.set({ account, workspace });
}

/** Null leaves the workspace for whichever comes first, as after deleting it. */
export async function refreshAccount(workspaceId?: string | null): Promise<void> {
  const startedAt = changes;
  const account = await api.get("/v1/account").catch((error) => {
    if (error instanceof AuthenticationError) return null;
    throw error;
  });
  if (workspaceId !== undefined) return setAccount(account, workspaceId ?? account?.workspaces[0]?.id ?? "");
  const same =
    identity.value !== undefined && JSON.stringify(account) === JSON.stringify(identity.value?.account ?? null);
  if (startedAt === changes && !same) setAccount(account);
}

export const me = () => identity.value!.account.user;
export const workspace = () => identity.value!.workspace!;
export const can = (scope: Scope) => identity.value?.workspace?.scopes.includes(scope) ?? false;

/** For pictures and downloads, which cannot send a header. */
export const fileUrl = (path: string, query: object = {}) =>
  api.urlOf(path, { query: { ...query, workspace: workspace().id } });
