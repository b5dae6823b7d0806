/** Live links: making one for someone with no account, and revoking it. */

import { api, can } from "../../account";
import { useLoad } from "../../loading";
import { Time } from "../../ui/basics";
import { Button } from "../../ui/buttons";
import { ask, showSecret } from "../../ui/dialogs";
import { Checkbox, Field, Select, type Values } from "../../ui/forms";

const LIFETIMES = { 900: "15 minutes", 3600: "1 hour", 86400: "1 day" };

function ActiveLinks({ id }: { id: string }) {
  const links = useLoad(() => api.get("/v1/sessions/{session_id}/live", { session_id: id })).data?.data ?? [];
  return (
    <>
      {links
        .filter((link) => link.status === "active")
        .map((link) => (
          <div class="notice" key={link.id}>
            <span>
              A link to {link.control ? "take over" : "watch"} expires <Time at={link.expires_at} />
            </span>
            <Button kind="danger" run={() => api.sessions.attach(id).revokeLiveLink(link)}>
              Revoke
            </Button>
          </div>
        ))}
    </>
  );
}

export function share(id: string): void {
  async function run({ has, number, list, optional }: Values) {
    const options = {
      control: has("control"),
      expires_in_s: number("lifetime"),
      embed_origins: list("embed_origins"),
      message: optional("message"),
    };
    const link = await api.sessions.attach(id).createLiveLink(options);
    showSecret(
      "Your live link",
      link.url,
      "Anyone who has it can use it until it expires, or you revoke it or sign out.",
    );
  }
  ask(
    "Share this browser",
    { submit: "Create link", run },
    <>
      <Field label="What to ask of them (optional)" name="message" placeholder="Please sign in" />
      <Select label="Expires after" name="lifetime" options={LIFETIMES} />
      <Field label="Sites that may embed it" name="embed_origins" placeholder="https://app.example.com" />
      {can("sessions:control") && (
        <Checkbox
          label="Let them take over"
          name="control"
          hint="They can then act with every login that this browser has."
        />
      )}
      <ActiveLinks id={id} />
    </>,
  );
}
