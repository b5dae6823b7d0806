/** Who is signed in, in which workspace, and the API client that acts as them. */

import { AuthenticationError, Cellwright, type Schemas } from "cellwright";

import { Store } from "./store";

export type Account = Schemas["Account"];
export type Scope = Schemas["Scope"];

const WORKSPACE_KEY = "cellwright.workspace";

/** Undefined until the server has said, and null for nobody. */
export const identity = new Store<{ account: Account; workspace?: Schemas["Membership"] } | null | undefined>(
  undefined,
);

export let api = connect({});

function connect(headers: Record<string, string>): Cellwright {
  const noticingSignOut: typeof fetch = async (url, request) => {
    // Handing back has to outlive a tab that is closing.
    const response = await fetch(url, { ...request, keepalive: request?.method === "DELETE" });
    if (response.status === 401 && identity.value) setAccount(null);
    return response;
  };
  return new Cellwright({ url: location.origin, headers, retryMs: 4000, fetch: noticingSignOut });
}

export function setAccount(account: Account | null, workspaceId?: string): void {
  if (!account) {
    api = connect({});
    return identity.set(null);
  }
  const asked = new URLSearchParams(location.search).get("workspace");
  const wanted = workspaceId ?? identity.value?.workspace?.id ?? asked ?? localStorage.getItem(WORKSPACE_KEY);
  const workspace = account.workspaces.find(({ id }) => id === wanted) ?? account.workspaces[0];
  if (workspace) localStorage.setItem(WORKSPACE_KEY, workspace.id);
  api = connect({ "Cellwright-CSRF": account.csrf_token, "Cellwright-Workspace": workspace?.id ?? "" });
  identity.set({ account, workspace });
}

export async function refreshAccount(workspaceId?: string): Promise<void> {
  try {
    setAccount(await api.get("/v1/account"), workspaceId);
  } catch (error) {
    if (!(error instanceof AuthenticationError)) throw error;
    setAccount(null);
  }
}

export const me = () => identity.value!.account.user;
export const workspace = () => identity.value!.workspace!;
export const can = (scope: Scope) => identity.value?.workspace?.scopes.includes(scope) ?? false;

/** For pictures and downloads, which cannot send a header. */
export const fileUrl = (path: string, query: object = {}) =>
  api.urlOf(path, { query: { ...query, workspace: workspace().id } });
