/** The console's pages, in the order of its menu. */

import {
  Activity,
  AppWindow,
  CreditCard,
  Fingerprint,
  KeyRound,
  type LucideIcon,
  Network,
  Rocket,
  ScrollText,
  Server,
  ShieldCheck,
  LockKeyhole,
  Workflow,
  ListChecks,
  Settings,
  Users,
  Webhook,
} from "lucide-preact";
import type { FunctionComponent } from "preact";

import type { Scope } from "./account";
import { Approvals } from "./pages/approvals";
import { Audit } from "./pages/audit";
import { Billing } from "./pages/billing";
import { CrawlPage, Crawls } from "./pages/crawls";
import { Fleet } from "./pages/fleet";
import { Keys } from "./pages/keys";
import { Profiles } from "./pages/profiles";
import { RoutinePage, Routines } from "./pages/routines/routines";
import { RunPage, Runs } from "./pages/routines/runs";
import { SessionPage } from "./pages/session/page";
import { Sessions } from "./pages/sessions";
import { WorkspaceSettings } from "./pages/settings";
import { Start } from "./pages/start";
import { Team } from "./pages/team";
import { Usage } from "./pages/usage";
import { Vault } from "./pages/vault";
import { WebhookPage, Webhooks } from "./pages/webhooks";

export interface Section {
  path: string;
  name: string;
  icon: LucideIcon;
  needs: Scope | "operator";
  page: FunctionComponent;
  /** The page at `path/id`. */
  item?: FunctionComponent<{ id: string }>;
}

export const GROUPS: Record<string, Section[]> = {
  "": [
    { path: "start", name: "Get started", icon: Rocket, needs: "sessions:write", page: Start },
    { path: "sessions", name: "Sessions", icon: AppWindow, needs: "sessions:read", page: Sessions, item: SessionPage },
    { path: "approvals", name: "Approvals", icon: ShieldCheck, needs: "sessions:read", page: Approvals },
    { path: "routines", name: "Routines", icon: Workflow, needs: "sessions:read", page: Routines, item: RoutinePage },
    { path: "runs", name: "Runs", icon: ListChecks, needs: "sessions:read", page: Runs, item: RunPage },
    { path: "crawls", name: "Crawls", icon: Network, needs: "sessions:read", page: Crawls, item: CrawlPage },
  ],
  Logins: [
    { path: "vault", name: "Vault", icon: LockKeyhole, needs: "credentials:use", page: Vault },
    { path: "profiles", name: "Profiles", icon: Fingerprint, needs: "profiles:use", page: Profiles },
  ],
  Develop: [
    { path: "keys", name: "API keys", icon: KeyRound, needs: "keys:manage", page: Keys },
    { path: "webhooks", name: "Webhooks", icon: Webhook, needs: "webhooks:manage", page: Webhooks, item: WebhookPage },
  ],
  Workspace: [
    { path: "usage", name: "Usage", icon: Activity, needs: "usage:read", page: Usage },
    { path: "billing", name: "Billing", icon: CreditCard, needs: "usage:read", page: Billing },
    { path: "team", name: "Team", icon: Users, needs: "team:read", page: Team },
    { path: "audit", name: "Audit log", icon: ScrollText, needs: "audit:read", page: Audit },
    { path: "settings", name: "Settings", icon: Settings, needs: "workspace:manage", page: WorkspaceSettings },
    { path: "fleet", name: "Fleet", icon: Server, needs: "operator", page: Fleet },
  ],
};
