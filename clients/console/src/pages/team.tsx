import type { Schemas } from "cellwright";
import { Mail, UserPlus, Users } from "lucide-preact";

import { api, can, identity, me, refreshAccount, workspace } from "../account";
import { words } from "../format";
import { usePages } from "../paging";
import { Card, Empty, Page, Time } from "../ui/basics";
import { Button, toast } from "../ui/buttons";
import { ask, confirm } from "../ui/dialogs";
import { Field, Select, type Values } from "../ui/forms";
import { Table } from "../ui/table";

type Member = Schemas["Member"];
type Role = Member["role"];

const MEMBER = "/v1/workspace/members/{user_id}";
const ROLES: Record<Role, string> = {
  viewer: "Viewer: watches and replays",
  member: "Member: runs, takes over and approves",
  admin: "Admin: everything but billing",
  owner: "Owner: everything",
};

const isOwner = () => workspace().role === "owner";
const grantable = () => Object.fromEntries(Object.entries(ROLES).filter(([role]) => role !== "owner" || isOwner()));

/** Only an owner may change an owner, and the last one must stay. */
function mayChange({ role }: Member): boolean {
  return role !== "owner" || (isOwner() && !identity.value!.account.last_owner_of.includes(workspace().id));
}

function invite(): void {
  async function run({ text }: Values) {
    const { email } = await api.post("/v1/workspace/invitations", {
      body: { email: text("email"), role: text("role") as Role },
    });
    const { sends_mail } = await api.get("/v1/auth/options");
    toast(sends_mail ? `We sent ${email} a link.` : "This server sends no mail. The link is in its output.");
  }
  ask(
    "Invite a teammate",
    { submit: "Send invitation", run },
    <>
      <Field label="Email" name="email" type="email" required />
      <Select label="Role" name="role" options={grantable()} initial="member" />
    </>,
  );
}

function changeRole({ id, name, role }: Member): void {
  const run = ({ text }: Values) =>
    api
      .patch(MEMBER, { user_id: id, body: { role: text("role") as Role, expected: { role } } })
      .then(() => refreshAccount());
  ask(
    `Change the role of ${name}`,
    { submit: "Save", run },
    <Select
      label="Role"
      name="role"
      options={grantable()}
      initial={role}
      hint="Their keys lose, for good, any scope that the new role lacks."
    />,
  );
}

function remove({ id, name }: Member): void {
  confirm(`Remove ${name}?`, "They lose access at once, and the keys that they made here are revoked.", "Remove", () =>
    api.delete(MEMBER, { user_id: id }),
  );
}

function Invitations() {
  return (
    <Card title="Invitations" flush>
      <Table
        of={usePages("/v1/workspace/invitations")}
        columns={{
          Email: ({ email }) => <span class="long">{email}</span>,
          Role: ({ role }) => words(role),
          Expires: ({ expires_at }) => <Time at={expires_at} />,
          Actions: ({ id }) => (
            <Button
              kind="danger"
              run={() => api.delete("/v1/workspace/invitations/{invitation_id}", { invitation_id: id })}
            >
              Withdraw
            </Button>
          ),
        }}
        empty={<Empty icon={Mail} title="No open invitations" />}
      />
    </Card>
  );
}

export function Team() {
  const manages = can("workspace:manage");
  return (
    <Page
      title="Team"
      about="The people in this workspace."
      actions={
        manages && (
          <Button kind="primary" icon={UserPlus} run={invite}>
            Invite
          </Button>
        )
      }
    >
      <Card flush>
        <Table
          of={usePages("/v1/workspace/members", undefined, { everyMs: 5000 })}
          columns={{
            Name: ({ id, name, email }) => (
              <span class="long">
                <strong>{name}</strong>
                {id === me().id && " (you)"}
                <small>{email}</small>
              </span>
            ),
            Role: ({ role }) => words(role),
            Joined: ({ joined_at }) => <Time at={joined_at} />,
            Actions: (member) =>
              manages &&
              mayChange(member) && (
                <>
                  <Button run={() => changeRole(member)}>Change role</Button>
                  {member.id !== me().id && (
                    <Button kind="danger" run={() => remove(member)}>
                      Remove
                    </Button>
                  )}
                </>
              ),
          }}
          empty={<Empty icon={Users} title="No members" />}
        />
      </Card>
      {manages && <Invitations />}
    </Page>
  );
}
