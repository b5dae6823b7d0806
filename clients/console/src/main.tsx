import "./styles/base.css";
import "./styles/viewer.css";
import "./styles/shell.css";
import "./styles/components.css";
import "./styles/pages.css";

import { render } from "preact";
import { useEffect } from "preact/hooks";
import { LocationProvider } from "preact-iso/router";

import { identity, refreshAccount } from "./account";
import { useLoad } from "./loading";
import { Gate, GATES, SignIn } from "./pages/gates";
import { BASE, usePath } from "./router";
import { Shell } from "./shell";
import { setTheme, theme } from "./theme";
import { Problem } from "./ui/basics";
import { Toasts } from "./ui/buttons";
import { closeDialog, Dialogs } from "./ui/dialogs";

function App() {
  const who = identity.use();
  const path = usePath();
  const { error } = useLoad(async () => who === undefined && refreshAccount());
  useEffect(closeDialog, [path, !who]);
  if (who === undefined) {
    return error ? (
      <Gate title="Cellwright is not answering">
        <Problem error={error} retry={() => location.reload()} />
      </Gate>
    ) : null;
  }
  const Outside = GATES[path] ?? (who ? undefined : SignIn);
  return Outside ? <Outside /> : <Shell key={who?.workspace?.id} />;
}

setTheme(theme.value);
render(
  <LocationProvider scope={`${BASE}/`}>
    <App />
    <Dialogs />
    <Toasts />
  </LocationProvider>,
  document.body,
);
