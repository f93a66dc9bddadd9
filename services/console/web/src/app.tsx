import type { FunctionComponent } from "preact";
import { useEffect } from "preact/hooks";

import { mayEdit, signIn, signedIn } from "./lib/api";
import { usePoll } from "./lib/poll";
import { link, useRoute } from "./lib/route";
import type { Install, ViewProps } from "./lib/types";
import { Badge, Problem } from "./ui/basics";
import { Icon, type IconName } from "./ui/icon";
import { Aggregates } from "./views/aggregates";
import { Catalog } from "./views/catalog";
import { Grey } from "./views/grey";
import { Letters } from "./views/letters";
import { Live } from "./views/live";
import { Pipeline } from "./views/pipeline";
import { SignIn } from "./views/sign_in";
import { Trace } from "./views/trace";
import { Traffic } from "./views/traffic";

interface View {
  path: IconName;
  title: string;
  section?: string;
  Component: FunctionComponent<ViewProps>;
}

const VIEWS: [View, ...View[]] = [
  { path: "pipeline", title: "Pipeline", section: "Observe", Component: Pipeline },
  { path: "live", title: "Live events", Component: Live },
  { path: "trace", title: "Trace", Component: Trace },
  { path: "catalog", title: "Catalog", section: "Manage", Component: Catalog },
  { path: "letters", title: "Dead letters", Component: Letters },
  { path: "traffic", title: "Traffic policy", Component: Traffic },
  { path: "aggregates", title: "Aggregates", section: "Analyse", Component: Aggregates },
  { path: "grey", title: "Grey releases", Component: Grey },
];

function Sidebar({ current, install }: { current: View; install: Install }) {
  return (
    <aside class="sidebar">
      <a class="brand" href={link("pipeline")}>
        <img src="icon.svg" alt="" /> oncelog
      </a>
      <nav>
        {VIEWS.map((view) => (
          <>
            {view.section && <div class="section">{view.section}</div>}
            <a href={link(view.path)} aria-current={view === current ? "page" : undefined}>
              <Icon name={view.path} /> {view.title}
            </a>
          </>
        ))}
      </nav>
      <footer>
        {signedIn() && (
          <div class="row">
            <Badge tone={mayEdit() ? "accent" : "plain"}>{mayEdit() ? "Can edit" : "Read only"}</Badge>
            <button class="quiet" onClick={() => signIn("")}>
              Sign out
            </button>
          </div>
        )}
        <span>
          {install.log} · v{install.version} · <a href="licences.txt">Licences</a>
        </span>
      </footer>
    </aside>
  );
}

export function App() {
  const { path, query } = useRoute();
  const { data: install, error } = usePoll<Install>("console/install", 10_000);
  const view = VIEWS.find((view) => view.path === path) ?? VIEWS[0];
  useEffect(() => {
    document.title = `${view.title} · oncelog`;
  }, [view]);

  if (error?.status === 401) return <SignIn />;
  if (!install) return <Problem error={error} />;
  return (
    <div class="shell">
      <Sidebar current={view} install={install} />
      <main>
        <view.Component install={install} query={query} />
      </main>
    </div>
  );
}
