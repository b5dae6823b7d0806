/** The API's lists, a page at a time. */

import type { Arguments, ItemOf, ListPath } from "cellwright";
import { useState } from "preact/hooks";

import { api } from "./account";
import { type Pages, useLoad } from "./loading";

const PAGE_SIZE = 50;

export function usePages<P extends ListPath>(
  path: P,
  args?: Arguments<"get", P>,
  { everyMs = 0, revision = 0 as unknown, size = PAGE_SIZE } = {},
): Pages<ItemOf<P>> {
  const [pages, setPages] = useState(1);
  const load = async () => {
    const items: ItemOf<P>[] = [];
    let cursor: string | undefined;
    for (let page = 0; page < pages && (!page || cursor); page++) {
      const query = { ...(args?.query as object), limit: size, cursor };
      const listing = await (await api.send("get", path, { ...args, query })).json();
      items.push(...listing.data);
      cursor = listing.next_cursor;
    }
    return { items, cursor };
  };
  const { data, error } = useLoad(load, [path, args], { everyMs, revision: `${pages} ${revision}` });
  return { data: data?.items, error, more: data?.cursor ? () => setPages(pages + 1) : undefined };
}
