import "./styles/base.css";
import "./styles/viewer.css";
import "./styles/shell.css";
import "./styles/components.css";
import "./styles/pages.css";

import { render } from "preact";
import { useEffect, useLayoutEffect } from "preact/hooks";
import { LocationProvider } from "preact-iso/router";

import { identity, refreshAccount, setAccount } from "./account";
import { useLoad } from "./loading";
import { Consent } from "./pages/consent";
import { Gate, GATES, SignIn } from "./pages/gates";
import { BASE, usePath, workspaceInAddress } from "./router";
import { Shell } from "./shell";
import { setTheme, theme } from "./theme";
import { Problem } from "./ui/basics";
import { Toasts } from "./ui/buttons";
import { closeDialog, Dialogs } from "./ui/dialogs";

const ACCOUNT_EVERY_MS = 5000;

function App() {
  const who = identity.use();
  const path = usePath();
  const { error } = useLoad(() => refreshAccount(), "", { everyMs: ACCOUNT_EVERY_MS });
  const misplaced = who && workspaceInAddress() !== who.workspace?.id;
  useLayoutEffect(() => void (misplaced && setAccount(who.account)));
  useEffect(closeDialog, [path, who?.account.user.id, who?.workspace?.id]);
  if (who === undefined) {
    return error ? (
      <Gate title="Cellwright is not answering">
        <Problem error={error} retry={() => location.reload()} />
      </Gate>
    ) : null;
  }
  const Outside = GATES[path] ?? (!who ? SignIn : path === "/authorize" ? Consent : undefined);
  return Outside ? <Outside /> : <Shell key={`${who?.account.user.id} ${who?.workspace?.id}`} />;
}

history.scrollRestoration = "manual"; // The browser would restore it before the page is drawn.
setTheme(theme.value);
render(
  <LocationProvider scope={`${BASE}/`}>
    <App />
    <Dialogs />
    <Toasts />
  </LocationProvider>,
  document.body,
);
