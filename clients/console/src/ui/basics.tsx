/** The small pieces that every page is made of. */

import { CellwrightError } from "cellwright";
import { CircleAlert, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

import { asText, messageOf, moment, relative, words } from "../format";
import { type Loading, reloadAll } from "../loading";

export interface Parent {
  children?: ComponentChildren;
}

const TONES = {
  good: "running active succeeded up approved complete enabled stored trialing",
  warn: "pending closing draining silent in_progress queued waiting past_due paused",
  bad: "failed failing lost denied browser_crashed node_lost disk_limit open_failed plan_limit unpaid disabled",
};

export function useTitle(title: string): void {
  useEffect(() => void (document.title = `${title} · Cellwright`), [title]);
}

interface PageProps extends Parent {
  title: string;
  about?: ComponentChildren;
  actions?: ComponentChildren;
  back?: [label: string, href: string];
}

export function Page({ title, about, actions, back, children }: PageProps) {
  useTitle(title);
  return (
    <>
      <header class="page-head">
        <div>
          {back && (
            <a class="back" href={back[1]}>
              ← {back[0]}
            </a>
          )}
          <h1>{title}</h1>
          {about && <div class="about">{about}</div>}
        </div>
        <div class="row">{actions}</div>
      </header>
      {children}
    </>
  );
}

export function Card({ title, about, actions, flush, children }: Partial<PageProps> & { flush?: boolean }) {
  return (
    <section class="card">
      {title && (
        <header>
          <div>
            <h2>{title}</h2>
            {about && <p class="muted">{about}</p>}
          </div>
          <div class="row">{actions}</div>
        </header>
      )}
      {children && <div class={flush ? "flush" : "body"}>{children}</div>}
    </section>
  );
}

export function Status({ of }: { of: string }) {
  const tone = Object.entries(TONES).find(([, names]) => names.split(" ").includes(of))?.[0];
  return <span class={`badge ${tone ?? ""}`}>{words(of)}</span>;
}

export function Tags({ of, none = "—" }: { of: readonly string[] | object; none?: string }) {
  const tags: string[] = Array.isArray(of)
    ? of
    : Object.entries(of).map(([name, value]) => `${name}: ${asText(value)}`);
  if (!tags.length) return <span class="muted">{none}</span>;
  return (
    <span class="tags">
      {tags.map((tag) => (
        <span class="tag" title={tag}>
          {tag}
        </span>
      ))}
    </span>
  );
}

export function Time({ at, none = "—" }: { at?: string | null; none?: string }) {
  return at ? (
    <time dateTime={at} title={moment(at)}>
      {relative(at)}
    </time>
  ) : (
    <span class="muted">{none}</span>
  );
}

export function Facts({ of }: { of: Record<string, ComponentChildren> }) {
  const known = Object.entries(of).filter(([, value]) => value != null && value !== false);
  return (
    <dl class="facts">
      {known.map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Empty({ icon: Icon, title, children }: Parent & { icon: LucideIcon; title: string }) {
  return (
    <div class="empty">
      <span class="halo">
        <Icon />
      </span>
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Problem({ error, retry }: { error: unknown; retry?: () => void }) {
  return (
    <div class="notice bad" role="alert">
      <CircleAlert />
      <span>{messageOf(error)}</span>
      {retry && (
        <button class="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

const mayPass = (error: unknown) => !(error instanceof CellwrightError) || error.status >= 429 || error.status === 409;

export function Loaded<T>({
  of: { data, error },
  children,
}: {
  of: Loading<T>;
  children: (data: T) => ComponentChildren;
}) {
  return (
    <>
      {error !== undefined && <Problem error={error} retry={mayPass(error) ? reloadAll : undefined} />}
      {data !== undefined
        ? children(data)
        : error === undefined && (
            <div class="skeleton" role="status" aria-label="Loading">
              <i />
              <i />
              <i />
            </div>
          )}
    </>
  );
}

export function Meter({ label, used, limit }: { label: string; used: number; limit: number }) {
  return <progress aria-label={label} class={used >= 0.9 * limit ? "bad" : ""} value={used} max={limit || 1} />;
}
